"""What a file declares of the runtime, so that it needs none of TVM's headers."""

DECLARATIONS = """\
#ifdef __cplusplus
extern "C" {
#endif
void *VTATLSCommandHandle(void);
void *VTABufferAlloc(size_t bytes);
void VTABufferFree(void *buffer);
void VTABufferCopy(const void *from, size_t from_offset, void *to, size_t to_offset, size_t bytes,
                   int direction);
void *VTABufferCPUPtr(void *cmd, void *buffer);
void VTAReadBarrier(void *cmd, void *buffer, uint32_t bits, uint32_t first, uint32_t count);
void VTAWriteBarrier(void *cmd, void *buffer, uint32_t bits, uint32_t first, uint32_t count);
void VTALoadBuffer2D(void *cmd, void *buffer, uint32_t offset, uint32_t x_size, uint32_t y_size,
                     uint32_t x_stride, uint32_t left, uint32_t top, uint32_t right,
                     uint32_t bottom, uint32_t sram, uint32_t memory);
void VTAStoreBuffer2D(void *cmd, uint32_t sram, uint32_t memory, void *buffer, uint32_t offset,
                      uint32_t x_size, uint32_t y_size, uint32_t x_stride);
int VTAPushGEMMOp(void **slot, int (*record)(void *), void *signature, int signature_bytes);
int VTAPushALUOp(void **slot, int (*record)(void *), void *signature, int signature_bytes);
void VTAUopLoopBegin(uint32_t extent, uint32_t dst_step, uint32_t src_step, uint32_t wgt_step);
void VTAUopLoopEnd(void);
void VTAUopPush(uint32_t unit, uint32_t reset, uint32_t dst, uint32_t src, uint32_t wgt,
                uint32_t opcode, uint32_t use_imm, int32_t imm);
int VTADepPush(void *cmd, int from, int to);
int VTADepPop(void *cmd, int from, int to);
void VTASynchronize(void *cmd, uint32_t wait_cycles);
#ifdef __cplusplus
}
#endif

enum { TO_DEVICE = 1 };
enum { LOAD = 1, COMPUTE, STORE };
enum { WGT = 1, INP, ACC, OUT };
enum { GEMM, ALU };
enum { ALU_MIN, ALU_MAX, ALU_ADD, ALU_SHR };
"""

KERNEL_CACHE = """\
// An instruction has no base address, so a kernel is recorded once for each place where it runs.
// Each place has a slot of its own and an empty signature, since a slot tells only 99 apart.
struct place {
  void *slot;
  int dst, src, wgt;
};

static struct place *place_in(struct place *at, int dst, int src, int wgt) {
  while (at->slot && (at->dst != dst || at->src != src || at->wgt != wgt)) ++at;
  at->dst = dst, at->src = src, at->wgt = wgt;
  return at;
}
"""

WAIT_CYCLES = "1u << 31"
