// The buffers that a kernel may touch: allocations, the file's variables, and its shared arrays.
#pragma once

#include <string.h>

#include "shadow.h"

namespace cuda_sim {
namespace {

constexpr int POISON = 0xff;  // NaN in every float type.
constexpr size_t MARGIN = 64 << 20;

enum class Space { VARIABLE, SHARED, ARGUMENT, HEAP };

struct Buffer {
  char* start;
  size_t bytes;
  Space space;
  const char* name;
  Shadow shadow;
  const char* owner = "";  // The function that declares a shared array.
  Stamp last_block = 0;    // The latest block to touch one.

  size_t offset_of(const void* address) const { return uintptr_t(address) - uintptr_t(start); }

  bool holds(const void* address, size_t length) const {
    return offset_of(address) < bytes && length <= bytes - offset_of(address);
  }

  size_t distance_to(const void* address) const {
    size_t offset = offset_of(address);
    return address < start ? -offset : offset < bytes ? 0 : offset - bytes;
  }
};

List<Buffer*> buffers;

Buffer* add_buffer(const void* start, size_t bytes, Space space, const char* name) {
  Shadow shadow(bytes, space == Space::SHARED);
  buffers.add(new Buffer{(char*)start, bytes, space, strdup(name), shadow});
  return buffers.end()[-1];
}

Buffer* buffer_holding(const void* address, size_t bytes) {
  for (Buffer* buffer : buffers)
    if (buffer->holds(address, bytes)) return buffer;
  return nullptr;
}

void* allocate(size_t bytes, Space space, const char* name) {
  char* start = try_map(bytes, MARGIN);
  if (start) add_buffer(memset(start, POISON, bytes), bytes, space, name);
  return start;
}

// The addresses are never used again, so a later access to them is out of bounds.
void release(Buffer& buffer) {
  madvise(buffer.start, buffer.bytes, MADV_DONTNEED);
  buffer.shadow.release();
  buffer.name = strdup(Phrase("%s, which was freed", buffer.name).text);
  buffer.space = Space::VARIABLE;
  buffer.bytes = 0;
}

// Says where an address is, by the nearest buffer.
Phrase place(const void* address) {
  const Buffer* nearest = nullptr;
  for (const Buffer* buffer : buffers)
    if (buffer->distance_to(address) < (nearest ? nearest->distance_to(address) : MARGIN))
      nearest = buffer;
  if (!nearest) return {"address %#lx, which is not device memory", uintptr_t(address)};
  return {"offset %ld of %s (%zu bytes)", nearest->offset_of(address), nearest->name,
          nearest->bytes};
}

}  // namespace
}  // namespace cuda_sim
