// Preloaded, it counts the calling thread's allocations, and the bytes that all threads hold.
#include <malloc.h>

#include <atomic>
#include <cerrno>

static __thread long made __attribute__((tls_model("initial-exec")));
static std::atomic<long> held;

static void* counted(void* block) {
  ++made, held += malloc_usable_size(block);
  return block;
}

extern "C" {
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void*, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void*);

long allocations() { return made; }
long bytes_held() { return held; }

void* malloc(size_t size) { return counted(__libc_malloc(size)); }
void* calloc(size_t count, size_t size) { return counted(__libc_calloc(count, size)); }
void* memalign(size_t alignment, size_t size) { return counted(__libc_memalign(alignment, size)); }
void* aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

int posix_memalign(void** block, size_t alignment, size_t size) {
  return (*block = memalign(alignment, size)) ? 0 : ENOMEM;
}

void* realloc(void* block, size_t size) {
  held -= malloc_usable_size(block);
  return counted(__libc_realloc(block, size));
}

void free(void* block) {
  held -= malloc_usable_size(block);
  __libc_free(block);
}
}
