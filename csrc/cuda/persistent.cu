#include "recurrence.h"

namespace pyrecipe::cuda {

std::unique_ptr<Plan> plan_persistent(const Shape&) { return nullptr; }

}  // namespace pyrecipe::cuda
