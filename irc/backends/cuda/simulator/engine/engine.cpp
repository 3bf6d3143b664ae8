// The engine is one translation unit, so that it builds quickly and its hooks can be inlined
// whole. Each file uses only those above it.

#include "report.h"     // the records that Python reads
#include "pages.h"      // memory from the system
#include "fibre.h"      // switching between stacks
#include "shadow.h"     // which accesses race
#include "memory.h"     // the buffers that a kernel may touch
#include "trace.h"      // each lane's path, and which lanes execute an access together
#include "banks.h"      // what such an access costs
#include "thread.h"     // a thread, and the faults that stop it
#include "block.h"      // running a block: barriers and shuffles
#include "accesses.h"   // checking an access
#include "hooks.h"      // what g++'s instrumentation calls
#include "device.h"     // what a kernel calls
#include "narrow.h"     // 16-bit floats
#include "runtime.h"    // what host code calls
#include "setup.h"      // what Python calls
