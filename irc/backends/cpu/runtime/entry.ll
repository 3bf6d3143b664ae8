; The function that Python calls, for every kernel. `entry.py` builds the tables that drive it, and
; supplies the NumPy symbols. All but the kernel itself runs with the GIL held.

; The start of NumPy's PyArrayObject.
%Array = type {
  i64,  ; 0 reference count
  ptr,  ; 1 type
  ptr,  ; 2 data
  i32,  ; 3 rank
  ptr,  ; 4 shape
  ptr,  ; 5 strides
  ptr,  ; 6 base
  ptr,  ; 7 dtype
  i32   ; 8 flags
}

; An argument, a result or the workspace.
%Slot = type {
  ptr,  ; 0 dtype
  i64,  ; 1 rank
  ptr,  ; 2 shape
  i64,  ; 3 bytes
  i64,  ; 4 argument: the array flags that it must have
  ptr,  ; 5 argument: the NumPy scalar type that it may be, or null
  ptr,  ; 6 argument: the Python number type that it may be, or null
  i64,  ; 7 result: whether it is returned as a NumPy scalar
  ptr,  ; 8 result or workspace: the list of blocks to reuse, or null
  ptr   ; 9 result or workspace: the function that adds a block to that list
}

%Kernel = type {
  ptr,  ; 0 irc_main
  i64,  ; 1 threads
  i64,  ; 2 how many arguments
  i64,  ; 3 how many results
  i64,  ; 4 how many constants
  ptr,  ; 5 slots: the arguments, then the results
  ptr,  ; 6 the constants' addresses
  ptr,  ; 7 the workspace's slot, or null
  ptr   ; 8 the function that raises the error for a status, where 0 means no memory
}

; A PyMethodDef with METH_FASTCALL | METH_KEYWORDS.
@irc_method = global {ptr, ptr, i32, ptr} {ptr @name, ptr @call, i32 u0x82, ptr null}
@name = private constant [7 x i8] c"kernel\00"

; %self is a tuple: the %Kernel's address, the slow path, and whatever must stay alive.
define internal ptr @call(ptr %self, ptr %values, i64 %count, ptr %keywords) {
  %address = call ptr @PyTuple_GetItem(ptr %self, i64 0)
  %kernel = call ptr @PyLong_AsVoidPtr(ptr %address)
  %fields = load %Kernel, ptr %kernel
  %arguments = extractvalue %Kernel %fields, 2
  %right_count = icmp eq i64 %count, %arguments
  %positional = icmp eq ptr %keywords, null
  %plain = and i1 %right_count, %positional
  br i1 %plain, label %bind, label %slow
bind:
  %results = extractvalue %Kernel %fields, 3
  %constants = extractvalue %Kernel %fields, 4
  %slots = extractvalue %Kernel %fields, 5
  %variables = add i64 %arguments, %results
  %total = add i64 %variables, %constants
  %pointers = alloca ptr, i64 %total
  %numbers = alloca i64, i64 %arguments
  %bound = call i1 @bind(ptr %slots, i64 %count, ptr %values, ptr %pointers, ptr %numbers)
  br i1 %bound, label %separate, label %slow
separate:
  %clash = call i1 @any_overlap(ptr %slots, i64 %count, ptr %pointers)
  br i1 %clash, label %slow, label %fast
fast:
  %addresses = extractvalue %Kernel %fields, 6
  %constants.at = getelementptr ptr, ptr %pointers, i64 %variables
  %constants.bytes = mul i64 %constants, 8
  call ptr @memcpy(ptr %constants.at, ptr %addresses, i64 %constants.bytes)
  %result = call ptr @run(ptr %kernel, ptr %pointers)
  ret ptr %result
slow:
  %fallback = call ptr @PyTuple_GetItem(ptr %self, i64 1)
  %answer = call ptr @PyObject_Vectorcall(ptr %fallback, ptr %values, i64 %count, ptr %keywords)
  ret ptr %answer
}

; ---- Arguments ----

; Stores each argument's address, or returns false. %numbers has room for converted numbers.
define internal i1 @bind(ptr %slots, i64 %count, ptr %values, ptr %pointers, ptr %numbers) {
entry:
  br label %test
test:
  %n = phi i64 [0, %entry], [%next, %one]
  %finished = icmp eq i64 %n, %count
  br i1 %finished, label %done, label %one
one:
  %slot = getelementptr %Slot, ptr %slots, i64 %n
  %value.at = getelementptr ptr, ptr %values, i64 %n
  %number.at = getelementptr i64, ptr %numbers, i64 %n
  %pointer.at = getelementptr ptr, ptr %pointers, i64 %n
  %value = load ptr, ptr %value.at
  %pointer = call ptr @address_of(ptr %slot, ptr %value, ptr %number.at)
  store ptr %pointer, ptr %pointer.at
  %next = add i64 %n, 1
  %refused = icmp eq ptr %pointer, null
  br i1 %refused, label %done, label %test
done:
  ret i1 %finished
}

; Like the three functions below it, this returns null for a value that needs the slow path.
define internal ptr @address_of(ptr %slot, ptr %value, ptr %room) {
  %type.at = getelementptr %Array, ptr %value, i64 0, i32 1
  %type = load ptr, ptr %type.at
  %is_array = icmp eq ptr %type, @PyArray_Type
  br i1 %is_array, label %array, label %not_array
array:
  %data = call ptr @array_data(ptr %slot, ptr %value)
  ret ptr %data
not_array:
  %scalar_type.at = getelementptr %Slot, ptr %slot, i64 0, i32 5
  %scalar_type = load ptr, ptr %scalar_type.at
  %is_scalar = icmp eq ptr %type, %scalar_type
  br i1 %is_scalar, label %scalar, label %not_scalar
scalar:
  call void @PyArray_ScalarAsCtype(ptr %value, ptr %room)
  ret ptr %room
not_scalar:
  %number_type.at = getelementptr %Slot, ptr %slot, i64 0, i32 6
  %number_type = load ptr, ptr %number_type.at
  %is_number = icmp eq ptr %type, %number_type
  br i1 %is_number, label %number, label %refuse
number:
  %bytes.at = getelementptr %Slot, ptr %slot, i64 0, i32 3
  %bytes = load i64, ptr %bytes.at
  %is_float = icmp eq ptr %type, @PyFloat_Type
  %convert = select i1 %is_float, ptr @float_data, ptr @integer_data
  %converted = call ptr %convert(ptr %value, i64 %bytes, ptr %room)
  ret ptr %converted
refuse:
  ret ptr null
}

define internal ptr @array_data(ptr %slot, ptr %array) {
  %want = load %Slot, ptr %slot
  %have = load %Array, ptr %array
  %want.rank = extractvalue %Slot %want, 1
  %want.flags = extractvalue %Slot %want, 4
  %rank.narrow = extractvalue %Array %have, 3
  %flags.narrow = extractvalue %Array %have, 8
  %rank = zext i32 %rank.narrow to i64
  %flags = zext i32 %flags.narrow to i64
  %present = and i64 %flags, %want.flags
  %right_flags = icmp eq i64 %present, %want.flags
  %right_rank = icmp eq i64 %rank, %want.rank
  %plausible = and i1 %right_flags, %right_rank
  br i1 %plausible, label %compare, label %refuse
compare:
  %want.dtype = extractvalue %Slot %want, 0
  %want.shape = extractvalue %Slot %want, 2
  %shape = extractvalue %Array %have, 4
  %dtype = extractvalue %Array %have, 7
  %shape.bytes = mul i64 %rank, 8
  %difference = call i32 @memcmp(ptr %shape, ptr %want.shape, i64 %shape.bytes)
  %equivalent = call i8 @PyArray_EquivTypes(ptr %dtype, ptr %want.dtype)
  %right_shape = icmp eq i32 %difference, 0
  %right_dtype = icmp ne i8 %equivalent, 0
  %right = and i1 %right_shape, %right_dtype
  br i1 %right, label %accept, label %refuse
accept:
  %data = extractvalue %Array %have, 2
  ret ptr %data
refuse:
  ret ptr null
}

; A Python float as an f64 or an f32.
define internal ptr @float_data(ptr %value, i64 %bytes, ptr %room) {
  %double = call double @PyFloat_AsDouble(ptr %value)
  %is_double = icmp eq i64 %bytes, 8
  br i1 %is_double, label %keep, label %round
keep:
  store double %double, ptr %room
  ret ptr %room
round:
  %single = fptrunc double %double to float
  store float %single, ptr %room
  %size = call float @llvm.fabs.f32(float %single)
  %infinite = fcmp oeq float %size, 0x7FF0000000000000
  %data = select i1 %infinite, ptr null, ptr %room
  ret ptr %data
}

; A Python int as a signed integer of any width, whose bytes come first on a little-endian machine.
define internal ptr @integer_data(ptr %value, i64 %bytes, ptr %room) {
  %overflow.at = alloca i32
  %integer = call i64 @PyLong_AsLongLongAndOverflow(ptr %value, ptr %overflow.at)
  store i64 %integer, ptr %room
  %overflow = load i32, ptr %overflow.at
  %bits = mul i64 %bytes, 8
  %spare = sub i64 64, %bits
  %raised = shl i64 %integer, %spare
  %wrapped = ashr i64 %raised, %spare
  %fits_i64 = icmp eq i32 %overflow, 0
  %unchanged = icmp eq i64 %wrapped, %integer
  %fits = and i1 %fits_i64, %unchanged
  %data = select i1 %fits, ptr %room, ptr null
  ret ptr %data
}

; Whether a written argument shares a byte with another argument.
define internal i1 @any_overlap(ptr %slots, i64 %count, ptr %pointers) {
entry:
  br label %outer
outer:
  %a = phi i64 [0, %entry], [%a.next, %first], [%a.next, %inner]
  %more = icmp ult i64 %a, %count
  br i1 %more, label %first, label %done
first:
  %a.next = add i64 %a, 1
  %a.at = getelementptr ptr, ptr %pointers, i64 %a
  %a.bytes.at = getelementptr %Slot, ptr %slots, i64 %a, i32 3
  %flags.at = getelementptr %Slot, ptr %slots, i64 %a, i32 4
  %a.begin = load i64, ptr %a.at
  %a.bytes = load i64, ptr %a.bytes.at
  %a.end = add i64 %a.begin, %a.bytes
  %flags = load i64, ptr %flags.at
  %writeable = and i64 %flags, u0x400
  %written = icmp ne i64 %writeable, 0
  br i1 %written, label %inner, label %outer
inner:
  %b = phi i64 [0, %first], [%b.next, %second]
  %others = icmp ult i64 %b, %count
  br i1 %others, label %second, label %outer
second:
  %b.next = add i64 %b, 1
  %b.at = getelementptr ptr, ptr %pointers, i64 %b
  %b.bytes.at = getelementptr %Slot, ptr %slots, i64 %b, i32 3
  %b.begin = load i64, ptr %b.at
  %b.bytes = load i64, ptr %b.bytes.at
  %b.end = add i64 %b.begin, %b.bytes
  %begin = call i64 @llvm.umax.i64(i64 %a.begin, i64 %b.begin)
  %end = call i64 @llvm.umin.i64(i64 %a.end, i64 %b.end)
  %shared = icmp ult i64 %begin, %end
  %distinct = icmp ne i64 %a, %b
  %clash = and i1 %shared, %distinct
  br i1 %clash, label %done, label %inner
done:
  ret i1 %more
}

; ---- The call ----

; Allocates, runs the kernel and returns its results. %pointers lacks only the results' addresses.
define internal ptr @run(ptr %kernel, ptr %pointers) {
entry:
  %workspace.at = alloca ptr
  store ptr null, ptr %workspace.at
  %fields = load %Kernel, ptr %kernel
  %arguments = extractvalue %Kernel %fields, 2
  %results = extractvalue %Kernel %fields, 3
  %slots = extractvalue %Kernel %fields, 5
  %workspace.slot = extractvalue %Kernel %fields, 7
  %raise = extractvalue %Kernel %fields, 8
  %result_slots = getelementptr %Slot, ptr %slots, i64 %arguments
  %result_pointers = getelementptr ptr, ptr %pointers, i64 %arguments
  %arrays = call ptr @new_results(ptr %result_slots, i64 %results, ptr %result_pointers)
  %no_arrays = icmp eq ptr %arrays, null
  br i1 %no_arrays, label %no_memory, label %prepare
prepare:
  %no_workspace = icmp eq ptr %workspace.slot, null
  br i1 %no_workspace, label %execute, label %reserve
reserve:
  %reserved = call ptr @take_block(ptr %workspace.slot, ptr %workspace.at)
  %no_block = icmp eq ptr %reserved, null
  br i1 %no_block, label %no_memory, label %execute
execute:
  %block = phi ptr [null, %prepare], [%reserved, %reserve]
  %main = extractvalue %Kernel %fields, 0
  %threads = extractvalue %Kernel %fields, 1
  %workspace = load ptr, ptr %workspace.at
  %state = call ptr @PyEval_SaveThread()
  %status = call i32 %main(ptr %pointers, ptr %workspace, i64 %threads)
  call void @PyEval_RestoreThread(ptr %state)
  call void @Py_DecRef(ptr %block)
  %succeeded = icmp eq i32 %status, 0
  br i1 %succeeded, label %finish, label %fail
finish:
  %result = call ptr @finish(ptr %result_slots, i64 %results, ptr %arrays)
  ret ptr %result
no_memory:
  %memory_error = load ptr, ptr @PyExc_MemoryError
  %matches = call i32 @PyErr_ExceptionMatches(ptr %memory_error)
  %interrupted = icmp eq i32 %matches, 0
  br i1 %interrupted, label %unwind, label %fail
fail:
  %reason = phi i32 [%status, %execute], [0, %no_memory]
  call void @PyErr_Clear()
  call ptr (ptr, ptr, ...) @PyObject_CallFunction(ptr %raise, ptr @one_int, i32 %reason)
  br label %unwind
unwind:
  call void @Py_DecRef(ptr %arrays)
  ret ptr null
}

@one_int = private constant [2 x i8] c"i\00"

; ---- Results ----

; A tuple of new arrays, whose addresses it stores in %pointers. Null means an exception.
define internal ptr @new_results(ptr %slots, i64 %count, ptr %pointers) {
entry:
  %arrays = call ptr @PyTuple_New(i64 %count)
  %no_tuple = icmp eq ptr %arrays, null
  br i1 %no_tuple, label %fail, label %test
test:
  %n = phi i64 [0, %entry], [%next, %attach]
  %more = icmp ult i64 %n, %count
  br i1 %more, label %allocate, label %done
allocate:
  %slot = getelementptr %Slot, ptr %slots, i64 %n
  %data.at = getelementptr ptr, ptr %pointers, i64 %n
  %block = call ptr @take_block(ptr %slot, ptr %data.at)
  %no_block = icmp eq ptr %block, null
  br i1 %no_block, label %fail, label %view
view:
  %fields = load %Slot, ptr %slot
  %dtype = extractvalue %Slot %fields, 0
  %rank = extractvalue %Slot %fields, 1
  %shape = extractvalue %Slot %fields, 2
  %data = load ptr, ptr %data.at
  %array = call ptr @new_array(ptr %dtype, i64 %rank, ptr %shape, ptr %data)
  %no_array = icmp eq ptr %array, null
  br i1 %no_array, label %drop_block, label %attach
attach:
  call i32 @PyArray_SetBaseObject(ptr %array, ptr %block)
  call i32 @PyTuple_SetItem(ptr %arrays, i64 %n, ptr %array)
  %next = add i64 %n, 1
  br label %test
done:
  ret ptr %arrays
drop_block:
  call void @Py_DecRef(ptr %block)
  br label %fail
fail:
  call void @Py_DecRef(ptr %arrays)
  ret ptr null
}

; A new reference to a block that nothing else uses, or null with an exception. It stores the
; block's first aligned address in %data.at. A block is an array of bytes: see `memory.py`.
define internal ptr @take_block(ptr %slot, ptr %data.at) {
entry:
  %length.at = alloca i64
  %fields = load %Slot, ptr %slot
  %kept = extractvalue %Slot %fields, 8
  %is_small = icmp eq ptr %kept, null
  br i1 %is_small, label %small, label %search
small:
  %bytes = extractvalue %Slot %fields, 3
  %length = add i64 %bytes, 63
  store i64 %length, ptr %length.at
  %fresh = call ptr @new_array(ptr @byte_dtype, i64 1, ptr %length.at, ptr null)
  br label %check
search:
  %n = phi i64 [0, %entry], [%next, %inspect]
  %count = call i64 @PyList_Size(ptr %kept)
  %more = icmp slt i64 %n, %count
  br i1 %more, label %inspect, label %add
inspect:
  %candidate = call ptr @PyList_GetItem(ptr %kept, i64 %n)
  %references = load i32, ptr %candidate  ; newer Pythons keep flags in the upper half
  %unused = icmp eq i32 %references, 1
  %next = add i64 %n, 1
  br i1 %unused, label %reuse, label %search
reuse:
  call void @Py_IncRef(ptr %candidate)
  br label %check
add:
  %add_block = extractvalue %Slot %fields, 9
  %added = call ptr @PyObject_CallNoArgs(ptr %add_block)
  br label %check
check:
  %block = phi ptr [%fresh, %small], [%candidate, %reuse], [%added, %add]
  %failed = icmp eq ptr %block, null
  br i1 %failed, label %done, label %align
align:
  %start.at = getelementptr %Array, ptr %block, i64 0, i32 2
  %start = load i64, ptr %start.at
  %beyond = add i64 %start, 63
  %aligned = and i64 %beyond, -64
  store i64 %aligned, ptr %data.at
  br label %done
done:
  ret ptr %block
}

; A writable row-major array over %data, or with memory of its own if that is null.
define internal ptr @new_array(ptr %dtype, i64 %rank, ptr %shape, ptr %data) {
  %owns = icmp eq ptr %data, null
  %flags = select i1 %owns, i32 0, i32 u0x501
  %rank.narrow = trunc i64 %rank to i32
  call void @Py_IncRef(ptr %dtype)
  %array = call ptr @PyArray_NewFromDescr(ptr @PyArray_Type, ptr %dtype, i32 %rank.narrow,
                                          ptr %shape, ptr null, ptr %data, i32 %flags, ptr null)
  ret ptr %array
}

; Turns the tuple %arrays, which it consumes, into None, one result or a tuple of results.
define internal ptr @finish(ptr %slots, i64 %count, ptr %arrays) {
entry:
  br label %test
test:
  %n = phi i64 [0, %entry], [%next, %inspect], [%next, %replace]
  %more = icmp ult i64 %n, %count
  br i1 %more, label %inspect, label %choose
inspect:
  %next = add i64 %n, 1
  %scalar.at = getelementptr %Slot, ptr %slots, i64 %n, i32 7
  %scalar = load i64, ptr %scalar.at
  %is_array = icmp eq i64 %scalar, 0
  br i1 %is_array, label %test, label %convert
convert:
  %array = call ptr @PyTuple_GetItem(ptr %arrays, i64 %n)
  call void @Py_IncRef(ptr %array)
  %number = call ptr @PyArray_Return(ptr %array)
  %failed = icmp eq ptr %number, null
  br i1 %failed, label %unpack, label %replace
replace:
  call i32 @PyTuple_SetItem(ptr %arrays, i64 %n, ptr %number)
  br label %test
choose:
  switch i64 %count, label %several [i64 0, label %unpack  i64 1, label %one]
one:
  %only = call ptr @PyTuple_GetItem(ptr %arrays, i64 0)
  br label %unpack
unpack:
  %result = phi ptr [null, %convert], [@_Py_NoneStruct, %choose], [%only, %one]
  call void @Py_IncRef(ptr %result)
  call void @Py_DecRef(ptr %arrays)
  ret ptr %result
several:
  ret ptr %arrays
}

declare i32 @memcmp(ptr, ptr, i64)
declare ptr @memcpy(ptr, ptr, i64)

@_Py_NoneStruct = external global i8
@PyExc_MemoryError = external global ptr
@PyFloat_Type = external global i8
declare void @Py_DecRef(ptr)  ; accepts null, as Py_IncRef does
declare void @Py_IncRef(ptr)
declare void @PyErr_Clear()
declare i32 @PyErr_ExceptionMatches(ptr)
declare void @PyEval_RestoreThread(ptr)
declare ptr @PyEval_SaveThread()
declare double @PyFloat_AsDouble(ptr)
declare ptr @PyList_GetItem(ptr, i64)
declare i64 @PyList_Size(ptr)
declare i64 @PyLong_AsLongLongAndOverflow(ptr, ptr)
declare ptr @PyLong_AsVoidPtr(ptr)
declare ptr @PyObject_CallFunction(ptr, ptr, ...)
declare ptr @PyObject_CallNoArgs(ptr)
declare ptr @PyObject_Vectorcall(ptr, ptr, i64, ptr)
declare ptr @PyTuple_GetItem(ptr, i64)
declare ptr @PyTuple_New(i64)
declare i32 @PyTuple_SetItem(ptr, i64, ptr)

@byte_dtype = external global i8
@PyArray_Type = external global i8
declare i8 @PyArray_EquivTypes(ptr, ptr)
declare ptr @PyArray_NewFromDescr(ptr, ptr, i32, ptr, ptr, ptr, i32, ptr)
declare ptr @PyArray_Return(ptr)
declare void @PyArray_ScalarAsCtype(ptr, ptr)
declare i32 @PyArray_SetBaseObject(ptr, ptr)
