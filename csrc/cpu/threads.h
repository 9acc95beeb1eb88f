// A team of torch's own OpenMP threads, and even shares of work for them.
#pragma once

#ifdef _OPENMP
#include <dlfcn.h>
#include <omp.h>
#include <pthread.h>
#endif
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include <atomic>
#include <thread>

#include "../portable.h"

namespace pyrecipe::cpu {

struct Range {
  Index begin, end;

  Index size() const { return end - begin; }
};

// Share `part` of `parts` nearly equal ones of [0, count).
inline Range share(Index count, Index part, Index parts) {
  return {count * part / parts, count * (part + 1) / parts};
}

// libgomp's barrier makes a system call each time, which takes as long as a small step.
class alignas(64) Barrier {
 public:
  // `arrivals` is the number that there will have been in all, once this meeting is complete.
  void arrive_and_wait(Index arrivals) {
    arrived_.fetch_add(1, std::memory_order_release);
    for (int spins = 0; arrived_.load(std::memory_order_acquire) < arrivals; ++spins) {
      // The thread that is late may be waiting for this core.
      if (spins >= kSpinsBeforeYielding) std::this_thread::yield(), spins = 0;
#ifdef __x86_64__
      _mm_pause();
#endif
    }
  }

 private:
  static constexpr int kSpinsBeforeYielding = 256;
  std::atomic<Index> arrived_{0};
};

struct Worker {
  int index, count;
  Barrier* barrier = nullptr;
  mutable Index meetings = 0;

  Range share_of(Index items) const { return share(items, index, count); }

  void wait_for_team() const {
    if (count > 1) barrier->arrive_and_wait(++meetings * count);
  }
};

// Fading gradients reach the subnormal range, where x86 arithmetic can be 100 times slower.
class FlushSubnormals {
#ifdef __x86_64__
 public:
  FlushSubnormals() { _mm_setcsr(before_ | kFlushResults | kFlushOperands); }
  ~FlushSubnormals() { _mm_setcsr(before_); }

 private:
  static constexpr unsigned kFlushResults = 0x8000, kFlushOperands = 0x40;
  const unsigned before_ = _mm_getcsr();
#endif
};

#ifdef _OPENMP
// Set for a thread whose team stayed behind in the process that this one was forked from.
inline thread_local bool has_lost_team = false;
#endif

// A forked child has none of libgomp's threads, and would wait for them for ever. So they end
// before a fork, and both processes start new ones. A libgomp before GCC 9's cannot end them.
inline void prepare_for_forks() {
#if defined(_OPENMP) && defined(_LIBGOMP_OMP_LOCK_DEFINED)
  static const auto pause = reinterpret_cast<decltype(&omp_pause_resource_all)>(
      dlsym(RTLD_DEFAULT, "omp_pause_resource_all"));
  if (pause) pthread_atfork([] { pause(omp_pause_soft); }, nullptr, nullptr);
  if (!pause) pthread_atfork(nullptr, nullptr, [] { has_lost_team = true; });
#endif
}

// Runs `work(Worker)`, which must not throw, on each thread. Callers ask for one thread or for all
// of torch's: libgomp ends the threads that a smaller team leaves idle, and must start them again.
template <class Work>
void run_team(int threads, const Work& work) {
  const auto run = [&](Worker worker) {
    [[maybe_unused]] const FlushSubnormals flush;
    work(worker);
  };
#ifdef _OPENMP
  if (threads > 1 && !has_lost_team) {
    Barrier barrier;
#pragma omp parallel num_threads(threads)
    run({omp_get_thread_num(), omp_get_num_threads(), &barrier});
    return;
  }
#endif
  run({0, 1});
}

}  // namespace pyrecipe::cpu
