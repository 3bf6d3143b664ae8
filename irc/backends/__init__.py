"""Back ends: each an emitter with a runtime, or an interpreter."""
