; What the C functions of every library share. `exports.py` writes the functions themselves.

; Memory that a call is given.
%Span = type {
  ptr,  ; 0 start
  i64,  ; 1 bytes
  i64,  ; 2 alignment
  i1    ; 3 whether the call writes it
}

; The status of the first span that is null, misaligned or in the way of another, or 0.
define i32 @irc.check_spans(ptr %spans, i64 %count) nounwind {
entry:
  br label %test
test:
  %n = phi i64 [0, %entry], [%next, %inspect]
  %more = icmp ult i64 %n, %count
  br i1 %more, label %inspect, label %done
inspect:
  %status = call i32 @check_span(ptr %spans, i64 %n)
  %next = add i64 %n, 1
  %fine = icmp eq i32 %status, 0
  br i1 %fine, label %test, label %done
done:
  %result = phi i32 [0, %test], [%status, %inspect]
  ret i32 %result
}

; Compares span %n with those before it. An empty span may be anywhere.
define internal i32 @check_span(ptr %spans, i64 %n) nounwind {
entry:
  %span.at = getelementptr %Span, ptr %spans, i64 %n
  %span = load %Span, ptr %span.at
  %start = extractvalue %Span %span, 0
  %bytes = extractvalue %Span %span, 1
  %alignment = extractvalue %Span %span, 2
  %written = extractvalue %Span %span, 3
  %begin = ptrtoint ptr %start to i64
  %end = add i64 %begin, %bytes
  %empty = icmp eq i64 %bytes, 0
  br i1 %empty, label %fine, label %present
present:
  %null = icmp eq i64 %begin, 0
  br i1 %null, label %refuse, label %aligned
aligned:
  %excess = urem i64 %begin, %alignment
  %misaligned = icmp ne i64 %excess, 0
  br i1 %misaligned, label %refuse, label %test
test:
  %m = phi i64 [0, %aligned], [%next, %compare]
  %more = icmp ult i64 %m, %n
  br i1 %more, label %compare, label %fine
compare:
  %other.at = getelementptr %Span, ptr %spans, i64 %m
  %other = load %Span, ptr %other.at
  %other.start = extractvalue %Span %other, 0
  %other.bytes = extractvalue %Span %other, 1
  %other.written = extractvalue %Span %other, 3
  %other.begin = ptrtoint ptr %other.start to i64
  %other.end = add i64 %other.begin, %other.bytes
  %shared.begin = call i64 @llvm.umax.i64(i64 %begin, i64 %other.begin)
  %shared.end = call i64 @llvm.umin.i64(i64 %end, i64 %other.end)
  %shared = icmp ult i64 %shared.begin, %shared.end
  %matters = or i1 %written, %other.written
  %clash = and i1 %shared, %matters
  %next = add i64 %m, 1
  br i1 %clash, label %refuse, label %test
refuse:
  %status = phi i32 [$NULL_POINTER, %present], [$MISALIGNED, %aligned], [$OVERLAP, %compare]
  ret i32 %status
fine:
  ret i32 0
}

; Calls %visit on each of %count descriptors, which are %stride bytes apart.
define void @irc.visit(ptr %visit, ptr %first, i64 %count, i64 %stride) nounwind {
entry:
  br label %each
each:
  %n = phi i64 [0, %entry], [%next, %each]
  %offset = mul i64 %n, %stride
  %descriptor = getelementptr i8, ptr %first, i64 %offset
  call void %visit(ptr %descriptor)
  %next = add i64 %n, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %each, label %done
done:
  ret void
}

define void @irc.clear(ptr %descriptor) nounwind {
  store {ptr, i64} zeroinitializer, ptr %descriptor
  ret void
}

define void @irc.release(ptr %descriptor) nounwind {
  %block = load ptr, ptr %descriptor
  call void @free(ptr %block)
  ret void
}

declare void @free(ptr)
