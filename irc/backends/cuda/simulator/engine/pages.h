// Memory from the system, which is zero and costs nothing until it is written.
#pragma once

#include <stdlib.h>
#include <sys/mman.h>

#include "report.h"

namespace cuda_sim {
namespace {

// Null if there is no room. Nothing else will lie within `margin` bytes, a multiple of any page.
char* try_map(size_t bytes, size_t margin) {
  if (bytes >> 46) return nullptr;
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void* reserved = mmap(nullptr, bytes + 2 * margin, PROT_NONE, flags, -1, 0);
  if (reserved == MAP_FAILED) return nullptr;
  char* start = static_cast<char*>(reserved) + margin;
  return bytes && mprotect(start, bytes, PROT_READ | PROT_WRITE) ? nullptr : start;
}

char* map(size_t bytes, size_t margin = 0) {
  char* start = try_map(bytes, margin);
  if (!start) give_up("there is not enough memory");
  return start;
}

// A growing array of plain values. Including <vector> would add a third to the time to build.
template <class T>
class List {
 public:
  void add(const T& item) {
    if (size_ == capacity_) {
      capacity_ = 2 * capacity_ + 16;
      items_ = static_cast<T*>(realloc(items_, capacity_ * sizeof(T)));
      if (!items_) give_up("there is not enough memory");
    }
    items_[size_++] = item;
  }
  void clear() { size_ = 0; }
  T* begin() const { return items_; }
  T* end() const { return items_ + size_; }

 private:
  T* items_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
};

}  // namespace
}  // namespace cuda_sim
