// The report: one record a line, with tabs between its fields. findings.py reads it.
#pragma once

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

namespace cuda_sim {
namespace {

// A place in the compiled .cu file, as an offset from where it is loaded. In a message, "@" and a
// site become a line number.
using Site = uint32_t;
constexpr int SITE_BITS = 24;
uintptr_t code_base;

Site site_of(const void* return_address) {
  return (uintptr_t(return_address) - code_base - 1) & ((1 << SITE_BITS) - 1);
}
#define CALLER cuda_sim::site_of(__builtin_return_address(0))

FILE* report;

// A kind of finding. All are counted, and the first at each of a few sites is described.
class Tally {
 public:
  explicit constexpr Tally(const char* name) : name_(name) {}

  // Returns whether `describe` should follow.
  bool count(Site site, uint64_t amount = 1) {
    total_ += amount;
    if (described_ == MAX_DESCRIBED) return false;
    for (int i = 0; i < described_; ++i)
      if (sites_[i] == site) return false;
    sites_[described_++] = site;
    return true;
  }

  __attribute__((format(printf, 3, 4))) void describe(Site site, const char* format, ...) const {
    va_list arguments;
    va_start(arguments, format);
    fprintf(report, "message\t%s\t%u\t", name_, site);
    vfprintf(report, format, arguments);
    fputc('\n', report);
    va_end(arguments);
  }

  uint64_t total() const { return total_; }
  void finish() const { fprintf(report, "count\t%s\t%lu\n", name_, total_); }

 private:
  static constexpr int MAX_DESCRIBED = 4;
  const char* name_;
  uint64_t total_ = 0;
  Site sites_[MAX_DESCRIBED] = {};
  int described_ = 0;
};

Tally races("races"), divergent_barriers("divergent_barriers"), out_of_bounds("out_of_bounds"),
    bank_conflicts("bank_conflicts"), errors("errors");

[[noreturn]] void give_up(const char* reason, Site site = 0) {
  fprintf(report, "fatal\t%u\t%s\n", site, reason);
  fflush(report);
  _exit(1);
}

// A piece of a message, which lives to the end of the statement that makes it.
struct Phrase {
  char text[512];

  __attribute__((format(printf, 2, 3), noinline)) Phrase(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
  }
};

}  // namespace
}  // namespace cuda_sim
