"""A processor as LLVM names it, and the way from LLVM IR to its code."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import llvmlite.binding as binding
from llvmlite.binding.newpassmanagers import NewPassManager

from irc.errors import Error

_SPEED_LEVEL = 2


@dataclass(frozen=True)
class Machine:
    triple: str
    cpu: str
    features: str
    """LLVM's list, such as `+avx2,+fma,-avx512f`."""

    @staticmethod
    @cache
    def host() -> Machine:
        try:
            features = binding.get_host_cpu_features().flatten()
        except RuntimeError:  # LLVM cannot list them on every system; the name implies them.
            features = ""
        return Machine(binding.get_process_triple(), binding.get_host_cpu_name(), features)

    @property
    def architecture(self) -> str:
        return self.triple.partition("-")[0]

    def labelled(self, llvm: str) -> str:
        """`llvm` under the triple and data layout that it is meant for."""
        with self._target_machine(0) as target, target.target_data as layout:
            return f'target datalayout = "{layout}"\ntarget triple = "{self.triple}"\n\n{llvm}'

    def optimize(self, llvm: str) -> str:
        """The IR that `assembly` and `object` generate code from."""
        with self._module(llvm) as (_, module):
            return str(module)

    def assembly(self, llvm: str) -> str:
        """Optimises `llvm` and gives its assembly text."""
        with self._module(llvm) as (target, module):
            return str(target.emit_assembly(module))

    def object(self, llvm: str, *, optimize: bool = True) -> bytes:
        """A position-independent object file. IR written by hand can do without `optimize`."""
        with self._module(llvm, optimize) as (target, module):
            return bytes(target.emit_object(module))

    def join(self, parts: Sequence[str], linkages: Mapping[str, str]) -> str:
        """One module of several, in which every function is internal but those in `linkages`."""
        with (
            self._target_machine(0) as target,
            binding.create_context() as context,
            target.target_data as layout,
            _parse("", layout, context) as module,
        ):
            for part in parts:
                module.link_in(_parse(part, layout, context))
            for function in module.functions:
                if not function.is_declaration:
                    function.linkage = linkages.get(function.name, "internal")
            return str(module)

    @contextmanager
    def _module(self, llvm: str, optimize: bool = True) -> Iterator[tuple[Any, Any]]:
        """Each compile has its own context, so threads share nothing and nothing accumulates."""
        with (
            self._target_machine(_SPEED_LEVEL if optimize else 0) as target,
            binding.create_context() as context,
            target.target_data as layout,
            _parse(llvm, layout, context) as module,
        ):
            module.name = "irc"
            module.triple, module.data_layout = self.triple, str(layout)
            module.verify()
            if optimize:
                _run_passes(target, module)
            yield target, module

    def _target_machine(self, level: int) -> Any:
        register_targets()
        try:
            target = binding.Target.from_triple(self.triple)
        except RuntimeError:
            raise Error(f"LLVM cannot generate code for '{self.triple}'") from None
        return target.create_target_machine(
            self.cpu, self.features, opt=level, reloc="pic", codemodel="default"
        )


@cache
def register_targets() -> None:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    binding.initialize_native_asmparser()


def _parse(llvm: str, layout: Any, context: Any) -> Any:
    """The parser needs the layout already, to fill in the alignments that are left out."""
    return binding.parse_assembly(f'target datalayout = "{layout}" {llvm}', context)


def _run_passes(target: Any, module: Any) -> None:
    """LLVM's standard pipeline, less the loop transforms that our own passes have decided."""
    with binding.create_pipeline_tuning_options(_SPEED_LEVEL) as tuning:
        tuning.loop_vectorization = tuning.slp_vectorization = False
        tuning.loop_interleaving = tuning.loop_unrolling = False
        with binding.create_pass_builder(target, tuning) as builder:
            passes = builder.getModulePassManager()
            try:
                passes.run(module, builder)
            finally:
                # `close()` would leak the passes: it finds another base class's empty `_dispose`.
                NewPassManager._dispose(passes)
                passes.detach()
