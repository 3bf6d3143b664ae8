// The functions that child.py calls, before and after the host function.
#pragma once

#include <dlfcn.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "runtime.h"

namespace cuda_sim {
namespace {

// Hooks stop a bad access before it is made. These are the accidents that no hook sees.
void on_signal(int signal, siginfo_t* details, void*) {
  const char* what = signal == SIGFPE ? "makes an integer division with no result" : "crashes";
  if (!running) give_up(Phrase("host code %s (%s)", what, strsignal(signal)).text);
  if (signal == SIGSEGV || signal == SIGBUS)
    fault(out_of_bounds, running->site, {"overruns its stack, or touches memory that it may not"});
  give_up(Phrase("%s: %s %s", running_block().text, named(*running).text, what).text,
          site_of(details->si_addr));
}

void catch_signals() {
  constexpr size_t BYTES = 1 << 18;
  stack_t stack = {map(BYTES), 0, BYTES};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;  // The handler never returns.
  constexpr int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  for (int signal : SIGNALS) sigaction(signal, &action, nullptr);
}

}  // namespace

// `entry` is any function of the compiled .cu file.
extern "C" void cuda_sim_start(int report_descriptor, void* entry) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  rlimit no_core = {0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  report = fdopen(report_descriptor, "w");
  Dl_info library;
  dladdr(entry, &library);
  code_base = uintptr_t(library.dli_fbase);
  add_buffer(&indices, sizeof indices, Space::VARIABLE, "the indices");
  catch_signals();
}

extern "C" void cuda_sim_add_function(size_t offset, const char* name, size_t max_threads,
                                    size_t shared_bytes) {
  if (offset >> SITE_BITS) give_up("the file has too much code");
  functions.add({(void*)(code_base + offset), strdup(name), unsigned(max_threads), shared_bytes});
}

extern "C" void cuda_sim_add_variable(size_t offset, size_t bytes, const char* name) {
  add_buffer((void*)(code_base + offset), bytes, Space::VARIABLE, name);
}

extern "C" void cuda_sim_add_shared(size_t offset, size_t bytes, const char* name,
                                  const char* owner) {
  add_buffer((void*)(code_base + offset), bytes, Space::SHARED, name)->owner = strdup(owner);
}

extern "C" void* cuda_sim_add_argument(size_t bytes, const char* name) {
  void* start = allocate(bytes, Space::ARGUMENT, name);
  if (!start) give_up("there is not enough memory");
  return start;
}

// A trap shows in the status even if the host function did not wait for its kernels.
extern "C" void cuda_sim_finish(int status) {
  const Tally* tallies[] = {&races, &divergent_barriers, &out_of_bounds, &bank_conflicts};
  for (const Tally* tally : tallies) tally->finish();
  fprintf(report, "count\tstatus\t%d\n", status ? status : device_error);
  fflush(report);
}

}  // namespace cuda_sim
