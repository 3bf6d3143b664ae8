// A fibre is a place to resume. `ucontext` makes a system call for each switch, so x86-64 has a
// switch of its own.
#pragma once

#include <stddef.h>

#if defined(__x86_64__) && !defined(CUDA_SIM_PORTABLE)

extern "C" void cuda_sim_switch(void*** save, void** load);
asm(R"(
  .pushsection .text
  .type cuda_sim_switch, @function
cuda_sim_switch:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace cuda_sim {
namespace {

class Fibre {
 public:
  // `entry` must not return.
  void prepare(char* stack, size_t bytes, void (*entry)()) {
    constexpr int SAVED_REGISTERS = 6;
    void** return_address = reinterpret_cast<void**>(stack + bytes) - 2;
    *return_address = reinterpret_cast<void*>(entry);
    top_ = return_address - SAVED_REGISTERS;
  }
  void switch_to(Fibre& other) { cuda_sim_switch(&top_, other.top_); }

 private:
  void** top_;
};

}  // namespace
}  // namespace cuda_sim

#else

#include <ucontext.h>

namespace cuda_sim {
namespace {

class Fibre {
 public:
  void prepare(char* stack, size_t bytes, void (*entry)()) {
    getcontext(&context_);
    context_.uc_stack = {stack, 0, bytes};
    context_.uc_link = nullptr;
    makecontext(&context_, entry, 0);
  }
  void switch_to(Fibre& other) { swapcontext(&context_, &other.context_); }

 private:
  ucontext_t context_;
};

}  // namespace
}  // namespace cuda_sim

#endif
