// VTA's runtime API, for tests. It prints each call that queues something, and carries it out at
// once. The CPU and the device have separate copies of a buffer, which only barriers reconcile.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LANES 16
#define DEPTH 2048

struct buffer {
  char *cpu, *device;
};
struct kernel {
  uint32_t loops, loop[2][4], count, uop[8192][3], reset, opcode, use_imm;
  int32_t imm;
};

static int8_t inp[DEPTH][LANES], wgt[DEPTH][LANES][LANES];
static int32_t acc[DEPTH][LANES];
static struct kernel *recording;
int live_buffers, recordings;

void *VTATLSCommandHandle(void) { return &recording; }

void *VTABufferAlloc(size_t bytes) {
  struct buffer *buffer = malloc(sizeof *buffer);
  buffer->cpu = memset(malloc(bytes), 0x55, bytes);
  buffer->device = memset(malloc(bytes), 0x33, bytes);
  ++live_buffers;
  return buffer;
}

void VTABufferFree(struct buffer *buffer) {
  free(buffer->cpu), free(buffer->device), free(buffer);
  --live_buffers;
}

void VTABufferCopy(const char *from, size_t from_at, struct buffer *to, size_t to_at, size_t bytes,
                   int direction) {
  if (direction != 1) abort();
  memcpy(to->cpu + to_at, from + from_at, bytes);
  memcpy(to->device + to_at, from + from_at, bytes);
}

void *VTABufferCPUPtr(void *cmd, struct buffer *buffer) { return buffer->cpu; }

void VTAReadBarrier(void *cmd, struct buffer *b, uint32_t bits, uint32_t first, uint32_t count) {
  memcpy(b->device + first * bits / 8, b->cpu + first * bits / 8, count * bits / 8);
}

void VTAWriteBarrier(void *cmd, struct buffer *b, uint32_t bits, uint32_t first, uint32_t count) {
  memcpy(b->cpu + first * bits / 8, b->device + first * bits / 8, count * bits / 8);
}

void VTALoadBuffer2D(void *cmd, struct buffer *buffer, uint32_t offset, uint32_t x_size,
                     uint32_t y_size, uint32_t stride, uint32_t left, uint32_t top, uint32_t right,
                     uint32_t bottom, uint32_t sram, uint32_t memory) {
  printf("load %u %u %u %u %u %u %u %u %u\n", offset, sram, x_size, y_size, stride, left, top,
         right, bottom);
  const size_t sizes[] = {0, sizeof *wgt, sizeof *inp, sizeof *acc}, size = sizes[memory];
  char *const starts[] = {0, (char *)wgt, (char *)inp, (char *)acc};
  char *to = starts[memory] + sram * size;
  const size_t row = (left + x_size + right) * size;
  memset(to, 0, (top + y_size + bottom) * row);
  for (uint32_t y = 0; y < y_size; ++y)
    memcpy(to + (top + y) * row + left * size, buffer->device + (offset + y * stride) * size,
           x_size * size);
}

void VTAStoreBuffer2D(void *cmd, uint32_t sram, uint32_t memory, struct buffer *buffer,
                      uint32_t offset, uint32_t x_size, uint32_t y_size, uint32_t stride) {
  if (memory != 4) abort();
  printf("store %u %u %u %u %u\n", offset, sram, x_size, y_size, stride);
  for (uint32_t y = 0; y < y_size; ++y)
    for (uint32_t x = 0; x < x_size; ++x)
      for (int j = 0; j < LANES; ++j)
        buffer->device[(offset + y * stride + x) * LANES + j] = acc[sram + y * x_size + x][j];
}

void VTAUopLoopBegin(uint32_t extent, uint32_t dst, uint32_t src, uint32_t weight) {
  if (recording->loops == 2 || recording->count) abort();
  memcpy(recording->loop[recording->loops++], (uint32_t[]){dst, src, weight, extent}, 16);
}

void VTAUopLoopEnd(void) {}

void VTAUopPush(uint32_t unit, uint32_t reset, uint32_t dst, uint32_t src, uint32_t weight,
                uint32_t opcode, uint32_t use_imm, int32_t imm) {
  memcpy(recording->uop[recording->count++], (uint32_t[]){dst, src, weight}, 12);
  recording->reset = reset, recording->opcode = opcode;
  recording->use_imm = use_imm, recording->imm = imm;
}

static void gemm(const struct kernel *kernel, const uint32_t *at, int j) {
  for (int k = 0; k < LANES; ++k) acc[at[0]][j] += inp[at[1]][k] * wgt[at[2]][j][k];
  if (kernel->reset) acc[at[0]][j] = 0;
}

static void alu(const struct kernel *kernel, const uint32_t *at, int j) {
  const int32_t a = acc[at[0]][j], b = kernel->use_imm ? kernel->imm : acc[at[1]][j];
  const int32_t shifted = b < 0 ? (int32_t)((uint32_t)a << (-b & 31)) : a >> (b & 31);
  acc[at[0]][j] = (int32_t[]){a < b ? a : b, a > b ? a : b, a + b, shifted}[kernel->opcode];
}

static int run(const char *name, void (*step)(const struct kernel *, const uint32_t *, int),
               void **slot, int (*record)(void *), void *signature, int bytes) {
  if (bytes) abort();
  if (!*slot) {
    *slot = recording = calloc(1, sizeof *recording);
    recording->loop[0][3] = recording->loop[1][3] = 1;
    if (record(signature)) abort();
    ++recordings;
  }
  const struct kernel *k = *slot;
  printf("%s %u %u %u\n", name, k->uop[0][0], k->uop[0][1], k->uop[0][2]);
  for (uint32_t o = 0; o < k->loop[0][3]; ++o)
    for (uint32_t i = 0; i < k->loop[1][3]; ++i)
      for (uint32_t u = 0; u < k->count; ++u) {
        uint32_t at[3];
        for (int n = 0; n < 3; ++n) at[n] = k->uop[u][n] + o * k->loop[0][n] + i * k->loop[1][n];
        for (int j = 0; j < LANES; ++j) step(k, at, j);
      }
  return 0;
}

int VTAPushGEMMOp(void **slot, int (*record)(void *), void *signature, int bytes) {
  return run("gemm", gemm, slot, record, signature, bytes);
}

int VTAPushALUOp(void **slot, int (*record)(void *), void *signature, int bytes) {
  return run("alu", alu, slot, record, signature, bytes);
}

static const char *const modules[] = {0, "load", "compute", "store"};

int VTADepPush(void *cmd, int from, int to) {
  return printf("push %s %s\n", modules[from], modules[to]) < 0;
}

int VTADepPop(void *cmd, int from, int to) {
  return printf("pop %s %s\n", modules[from], modules[to]) < 0;
}

void VTASynchronize(void *cmd, uint32_t wait_cycles) {
  puts("synchronize");
  fflush(stdout);
}
