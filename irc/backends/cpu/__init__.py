"""The CPU back end: an emitter of LLVM IR, and the runtime that runs it."""
