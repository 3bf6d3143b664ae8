; The f16 conversions that LLVM calls where the processor has no instruction for them. A C compiler
; would link them from its own library. They round to nearest, ties to even.

define half @__truncdfhf2(double %x) nounwind {
  %bits = bitcast double %x to i64
  %top = lshr i64 %bits, 48
  %sign = and i64 %top, u0x8000
  %size = call double @llvm.fabs.f64(double %x)
  %size.bits = bitcast double %size to i64

  ; A normal result drops 42 bits, and its exponent's bias falls by 1008. A carry is harmless.
  %kept = lshr i64 %size.bits, 42
  %odd = and i64 %kept, 1
  %nearly_half = add i64 %size.bits, u0x1FFFFFFFFFF
  %rounded = add i64 %nearly_half, %odd
  %rebiased = sub i64 %rounded, u0x3F00000000000000
  %normal = lshr i64 %rebiased, 42

  ; A subnormal result counts units of 2^-24, which is the last place of 2^28.
  %sum = fadd double %size, 268435456.0
  %sum.bits = bitcast double %sum to i64
  %subnormal = and i64 %sum.bits, u0x7FF

  %payload = and i64 %kept, u0x3FF
  %nan = or i64 %payload, u0x7E00

  %is_small = fcmp olt double %size, 0.00006103515625
  %is_large = fcmp oge double %size, 65520.0
  %is_nan = fcmp uno double %x, %x
  %finite = select i1 %is_small, i64 %subnormal, i64 %normal
  %number = select i1 %is_large, i64 u0x7C00, i64 %finite
  %unsigned = select i1 %is_nan, i64 %nan, i64 %number
  %signed = or i64 %unsigned, %sign
  %narrow = trunc i64 %signed to i16
  %result = bitcast i16 %narrow to half
  ret half %result
}

define half @__truncsfhf2(float %x) nounwind {
  %exact = fpext float %x to double
  %result = call half @__truncdfhf2(double %exact)
  ret half %result
}

define float @__extendhfsf2(half %x) nounwind {
  %narrow = bitcast half %x to i16
  %bits = zext i16 %narrow to i32
  %top = and i32 %bits, u0x8000
  %sign = shl i32 %top, 16
  %size = and i32 %bits, u0x7FFF
  %moved = shl i32 %size, 13

  %normal = add i32 %moved, u0x38000000   ; the exponent's bias rises by 112
  %special = or i32 %moved, u0x7F800000   ; infinity or NaN
  %units = sitofp i32 %size to float
  %scaled = fmul float %units, 0.000000059604644775390625
  %subnormal = bitcast float %scaled to i32

  %is_small = icmp ult i32 %size, u0x400
  %is_special = icmp uge i32 %size, u0x7C00
  %finite = select i1 %is_small, i32 %subnormal, i32 %normal
  %unsigned = select i1 %is_special, i32 %special, i32 %finite
  %signed = or i32 %unsigned, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}
