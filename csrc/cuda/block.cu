#include "recurrence.h"

namespace pyrecipe::cuda {

std::unique_ptr<Plan> plan_block(const Shape&) { return nullptr; }

}  // namespace pyrecipe::cuda
