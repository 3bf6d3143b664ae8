; The process's thread pool. `native.py` appends @pause and the constants that differ by system.
;
; A loop is cut into one contiguous share for each participant, and the caller is participant 0.
; Each drains its own share and then the others'. The caller waits for indices, not for workers,
; so a worker that is asleep, late or missing costs only its help.
;
; A late worker cannot tell which loop it is looking at, and need not. All that decides a claim is
; in one word, the share's ticket. The rest of the share is read after the claim, and cannot change
; until the claimed indices are reported done.

%Share = type {
  i64,          ; 0 ticket: the loop's participants << 52 | the indices still unclaimed
  i64,          ; 1 end: one past the share's last index
  ptr,          ; 2 task
  ptr,          ; 3 closure
  i64,          ; 4 epoch: how many loops this share's worker has been offered
  i32,          ; 5 asleep
  i32,          ; 6 the core that the worker is kept off, or -1
  ptr,          ; 7 pthread_t
  [64 x i8],    ; 8 unused, since cache lines are fetched in pairs
  [16 x i64],   ; 9 room for a pthread_mutex_t
  [16 x i64]    ; 10 room for a pthread_cond_t
}

@shares = internal global [1024 x %Share] zeroinitializer, align 128
@pending = internal global [16 x i64] zeroinitializer, align 128  ; indices not yet reported done
@busy = internal global i32 0, align 128                          ; held by the loop's caller
@workers = internal global i64 0
@exhausted = internal global i1 false                             ; the system refused a thread

define void @irc_parallel_for(ptr %task, ptr %closure, i64 %count, i64 %threads) nounwind {
  %useful = call i64 @llvm.smin.i64(i64 %count, i64 %threads)
  %wanted = call i64 @llvm.smin.i64(i64 %useful, i64 1024)
  %several = icmp sgt i64 %wanted, 1
  %fits = icmp ult i64 %count, u0x10000000000000
  %parallel = and i1 %several, %fits
  br i1 %parallel, label %acquire, label %alone
acquire:
  %taken = atomicrmw xchg ptr @busy, i32 1 acquire
  %ours = icmp eq i32 %taken, 0
  br i1 %ours, label %together, label %alone
together:
  %width = call i64 @grow(i64 %wanted)
  call void @publish(ptr %task, ptr %closure, i64 %count, i64 %width)
  call void @take_part(i64 0, i64 %width)
  call void @await_tasks()
  store atomic i32 0, ptr @busy release, align 4
  ret void
alone:
  call void @run_range(ptr %task, ptr %closure, i64 0, i64 %count, i64 0)
  ret void
}

; Called in the child of a fork, which has none of the parent's other threads.
define void @irc_forget_workers() nounwind {
  %workers = load i64, ptr @workers
  %used = add i64 %workers, 1
  %end = getelementptr %Share, ptr null, i64 %used
  %bytes = ptrtoint ptr %end to i64
  call ptr @memset(ptr @shares, i32 0, i64 %bytes)
  store i64 0, ptr @workers
  store i1 false, ptr @exhausted
  store i32 0, ptr @busy
  ret void
}

; ---- The caller ----

; Starts workers until there are %wanted participants, and returns how many there are.
define internal i64 @grow(i64 %wanted) nounwind {
  br label %test
test:
  %workers = load i64, ptr @workers
  %present = add i64 %workers, 1
  %enough = icmp sge i64 %present, %wanted
  %exhausted = load i1, ptr @exhausted
  %stop = or i1 %enough, %exhausted
  br i1 %stop, label %done, label %start
start:
  %refused = call i1 @start_worker(i64 %present)
  %now = select i1 %refused, i64 %workers, i64 %present
  store i64 %now, ptr @workers
  store i1 %refused, ptr @exhausted
  br label %test
done:
  %width = call i64 @llvm.smin.i64(i64 %present, i64 %wanted)
  ret i64 %width
}

; Returns true on failure. The worker inherits a full signal mask, so signals go to Python's threads.
define internal i1 @start_worker(i64 %worker) nounwind {
  %attributes = alloca [16 x i64]
  %all = alloca [16 x i64]
  %saved = alloca [16 x i64]
  %avoided.at = getelementptr %Share, ptr @shares, i64 %worker, i32 6
  %thread.at = getelementptr %Share, ptr @shares, i64 %worker, i32 7
  %mutex = getelementptr %Share, ptr @shares, i64 %worker, i32 9
  %condition = getelementptr %Share, ptr @shares, i64 %worker, i32 10
  store i32 -1, ptr %avoided.at
  call i32 @pthread_mutex_init(ptr %mutex, ptr null)
  call i32 @pthread_cond_init(ptr %condition, ptr null)
  call i32 @pthread_attr_init(ptr %attributes)
  call i32 @pthread_attr_setstacksize(ptr %attributes, i64 8388608)
  %set_mask = load i32, ptr @SIG_SETMASK
  call i32 @sigfillset(ptr %all)
  call i32 @pthread_sigmask(i32 %set_mask, ptr %all, ptr %saved)
  %argument = inttoptr i64 %worker to ptr
  %error = call i32 @pthread_create(ptr %thread.at, ptr %attributes, ptr @work, ptr %argument)
  call i32 @pthread_sigmask(i32 %set_mask, ptr %saved, ptr null)
  call i32 @pthread_attr_destroy(ptr %attributes)
  %refused = icmp ne i32 %error, 0
  ret i1 %refused
}

; Fills in %width shares, of which the first %count % %width have one index more.
define internal void @publish(ptr %task, ptr %closure, i64 %count, i64 %width) nounwind {
entry:
  store atomic i64 %count, ptr @pending monotonic, align 8
  %least = udiv i64 %count, %width
  %longer = urem i64 %count, %width
  %participants = shl i64 %width, 52
  br label %fill
fill:
  %n = phi i64 [0, %entry], [%next, %filled]
  %begin = phi i64 [0, %entry], [%end, %filled]
  %is_longer = icmp ult i64 %n, %longer
  %extra = zext i1 %is_longer to i64
  %size = add i64 %least, %extra
  %end = add i64 %begin, %size
  %ticket = or i64 %participants, %size
  %share = getelementptr %Share, ptr @shares, i64 %n
  %end.at = getelementptr %Share, ptr %share, i64 0, i32 1
  %task.at = getelementptr %Share, ptr %share, i64 0, i32 2
  %closure.at = getelementptr %Share, ptr %share, i64 0, i32 3
  store i64 %end, ptr %end.at
  store ptr %task, ptr %task.at
  store ptr %closure, ptr %closure.at
  store atomic i64 %ticket, ptr %share release, align 8
  %is_caller = icmp eq i64 %n, 0
  br i1 %is_caller, label %filled, label %offer
offer:
  call void @keep_off_this_core(ptr %share)
  call void @offer(ptr %share)
  br label %filled
filled:
  %next = add i64 %n, 1
  %more = icmp ult i64 %next, %width
  br i1 %more, label %fill, label %done
done:
  ret void
}

; This writes the epoch and then reads `asleep`, and @sleep does the reverse, so one sees the other.
define internal void @offer(ptr %share) nounwind {
  %epoch.at = getelementptr %Share, ptr %share, i64 0, i32 4
  %asleep.at = getelementptr %Share, ptr %share, i64 0, i32 5
  atomicrmw add ptr %epoch.at, i64 1 seq_cst
  %asleep = load atomic i32, ptr %asleep.at seq_cst, align 4
  %awake = icmp eq i32 %asleep, 0
  br i1 %awake, label %done, label %wake
wake:
  %mutex = getelementptr %Share, ptr %share, i64 0, i32 9
  %condition = getelementptr %Share, ptr %share, i64 0, i32 10
  call i32 @pthread_mutex_lock(ptr %mutex)
  store atomic i32 0, ptr %asleep.at monotonic, align 4
  call i32 @pthread_mutex_unlock(ptr %mutex)
  call i32 @pthread_cond_signal(ptr %condition)
  br label %done
done:
  ret void
}

; Linux often wakes a thread on its waker's core, and takes milliseconds to part the two. So a
; worker may use the caller's cores but for the one that the caller is on. That takes system calls
; only when the caller has moved. Systems without these functions place threads as they like.
define internal void @keep_off_this_core(ptr %share) nounwind {
  %mask = alloca [128 x i64]
  %supported = icmp ne ptr @sched_getcpu, null
  br i1 %supported, label %compare, label %done
compare:
  %avoided.at = getelementptr %Share, ptr %share, i64 0, i32 6
  %avoided = load i32, ptr %avoided.at
  %core = call i32 @sched_getcpu()
  %moved = icmp ne i32 %core, %avoided
  %in_mask = icmp ult i32 %core, 8192
  %stale = and i1 %moved, %in_mask
  br i1 %stale, label %read, label %done
read:
  store i32 %core, ptr %avoided.at
  %error = call i32 @sched_getaffinity(i32 0, i64 1024, ptr %mask)
  %known = icmp eq i32 %error, 0
  br i1 %known, label %write, label %done
write:
  %number = zext i32 %core to i64
  %word.index = lshr i64 %number, 6
  %bit.index = and i64 %number, 63
  %bit = shl i64 1, %bit.index
  %others = xor i64 %bit, -1
  %word.at = getelementptr i64, ptr %mask, i64 %word.index
  %word = load i64, ptr %word.at
  %cleared = and i64 %word, %others
  store i64 %cleared, ptr %word.at
  %thread.at = getelementptr %Share, ptr %share, i64 0, i32 7
  %thread = load ptr, ptr %thread.at
  call i32 @pthread_setaffinity_np(ptr %thread, i64 1024, ptr %mask)  ; refuses an empty mask
  br label %done
done:
  ret void
}

; Yields now and then, in case a worker with a claim needs this core.
define internal void @await_tasks() nounwind {
entry:
  br label %test
test:
  %spins = phi i64 [1, %entry], [%next, %spin], [1, %yield]
  %pending = load atomic i64, ptr @pending acquire, align 8
  %finished = icmp eq i64 %pending, 0
  br i1 %finished, label %done, label %spin
spin:
  call void @pause()
  %next = add i64 %spins, 1
  %patient = icmp ult i64 %spins, 8192
  br i1 %patient, label %test, label %yield
yield:
  call i32 @sched_yield()
  br label %test
done:
  ret void
}

; ---- Every participant ----

define internal void @take_part(i64 %worker, i64 %width) nounwind {
entry:
  br label %visit
visit:
  %owner = phi i64 [%worker, %entry], [%next, %visit]
  %visited = phi i64 [1, %entry], [%visits, %visit]
  %share = getelementptr %Share, ptr @shares, i64 %owner
  call void @drain(ptr %share, i64 %worker)
  %after = add i64 %owner, 1
  %wraps = icmp uge i64 %after, %width
  %next = select i1 %wraps, i64 0, i64 %after
  %visits = add i64 %visited, 1
  %more = icmp ult i64 %visited, %width
  br i1 %more, label %visit, label %done
done:
  ret void
}

; Claims an eighth of what is left at a time: few claims for a long share, and small ones at its end.
define internal void @drain(ptr %share, i64 %worker) nounwind {
entry:
  %end.at = getelementptr %Share, ptr %share, i64 0, i32 1
  %task.at = getelementptr %Share, ptr %share, i64 0, i32 2
  %closure.at = getelementptr %Share, ptr %share, i64 0, i32 3
  br label %look
look:
  %ran = phi i64 [0, %entry], [%ran, %claim], [%ran.now, %run]
  %ticket = load atomic i64, ptr %share monotonic, align 8
  %participants = lshr i64 %ticket, 52
  %left = and i64 %ticket, u0xFFFFFFFFFFFFF
  %invited = icmp ult i64 %worker, %participants
  %some = icmp ne i64 %left, 0
  %open = and i1 %invited, %some
  br i1 %open, label %claim, label %leave
claim:
  %eighth = lshr i64 %left, 3
  %size = call i64 @llvm.smax.i64(i64 %eighth, i64 1)
  %rest = sub i64 %ticket, %size
  %outcome = cmpxchg ptr %share, i64 %ticket, i64 %rest acquire monotonic
  %won = extractvalue {i64, i1} %outcome, 1
  br i1 %won, label %run, label %look
run:
  %end = load i64, ptr %end.at
  %task = load ptr, ptr %task.at
  %closure = load ptr, ptr %closure.at
  %first = sub i64 %end, %left
  %stop = add i64 %first, %size
  call void @run_range(ptr %task, ptr %closure, i64 %first, i64 %stop, i64 %worker)
  %ran.now = add i64 %ran, %size
  br label %look
leave:
  %idle = icmp eq i64 %ran, 0
  br i1 %idle, label %done, label %report
report:
  atomicrmw sub ptr @pending, i64 %ran release
  br label %done
done:
  ret void
}

define internal void @run_range(ptr %task, ptr %closure, i64 %first, i64 %stop, i64 %worker) nounwind {
entry:
  br label %test
test:
  %index = phi i64 [%first, %entry], [%next, %run]
  %more = icmp slt i64 %index, %stop
  br i1 %more, label %run, label %done
run:
  call void %task(ptr %closure, i64 %index, i64 %worker)
  %next = add i64 %index, 1
  br label %test
done:
  ret void
}

; ---- Workers ----

define internal ptr @work(ptr %argument) nounwind {
entry:
  %worker = ptrtoint ptr %argument to i64
  %share = getelementptr %Share, ptr @shares, i64 %worker
  br label %serve
serve:
  %seen = phi i64 [0, %entry], [%epoch, %serve]
  %epoch = call i64 @await_offer(ptr %share, i64 %seen)
  %ticket = load atomic i64, ptr %share monotonic, align 8
  %width = lshr i64 %ticket, 52
  call void @take_part(i64 %worker, i64 %width)
  br label %serve
}

; Returns the first epoch that is not %seen. It spins for 1.5 ms, and then sleeps.
define internal i64 @await_offer(ptr %share, i64 %seen) nounwind {
entry:
  %epoch.at = getelementptr %Share, ptr %share, i64 0, i32 4
  %start = call i64 @nanoseconds()
  br label %test
test:
  %spins = phi i64 [1, %entry], [%next, %spin], [1, %clock], [1, %sleep]
  %epoch = load atomic i64, ptr %epoch.at acquire, align 8
  %same = icmp eq i64 %epoch, %seen
  br i1 %same, label %spin, label %done
spin:
  call void @pause()
  %next = add i64 %spins, 1
  %soon = icmp ult i64 %spins, 256
  br i1 %soon, label %test, label %clock
clock:
  %now = call i64 @nanoseconds()
  %waited = sub i64 %now, %start
  %patient = icmp ult i64 %waited, 1500000
  br i1 %patient, label %test, label %sleep
sleep:
  call void @sleep(ptr %share, i64 %seen)
  br label %test
done:
  ret i64 %epoch
}

; May return early.
define internal void @sleep(ptr %share, i64 %seen) nounwind {
  %epoch.at = getelementptr %Share, ptr %share, i64 0, i32 4
  %asleep.at = getelementptr %Share, ptr %share, i64 0, i32 5
  %mutex = getelementptr %Share, ptr %share, i64 0, i32 9
  %condition = getelementptr %Share, ptr %share, i64 0, i32 10
  call i32 @pthread_mutex_lock(ptr %mutex)
  store atomic i32 1, ptr %asleep.at seq_cst, align 4
  %epoch = load atomic i64, ptr %epoch.at seq_cst, align 8
  %same = icmp eq i64 %epoch, %seen
  br i1 %same, label %wait, label %done
wait:
  call i32 @pthread_cond_wait(ptr %condition, ptr %mutex)
  br label %done
done:
  store atomic i32 0, ptr %asleep.at monotonic, align 4
  call i32 @pthread_mutex_unlock(ptr %mutex)
  ret void
}

define internal i64 @nanoseconds() nounwind {
  %time = alloca {i64, i64}
  %clock = load i32, ptr @CLOCK_MONOTONIC
  call i32 @clock_gettime(i32 %clock, ptr %time)
  %fraction.at = getelementptr {i64, i64}, ptr %time, i64 0, i32 1
  %seconds = load i64, ptr %time
  %fraction = load i64, ptr %fraction.at
  %whole = mul i64 %seconds, 1000000000
  %total = add i64 %whole, %fraction
  ret i64 %total
}

declare i32 @clock_gettime(i32, ptr)
declare ptr @memset(ptr, i32, i64)
declare i32 @pthread_attr_destroy(ptr)
declare i32 @pthread_attr_init(ptr)
declare i32 @pthread_attr_setstacksize(ptr, i64)
declare i32 @pthread_cond_init(ptr, ptr)
declare i32 @pthread_cond_signal(ptr)
declare i32 @pthread_cond_wait(ptr, ptr)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_mutex_init(ptr, ptr)
declare i32 @pthread_mutex_lock(ptr)
declare i32 @pthread_mutex_unlock(ptr)
declare i32 @pthread_sigmask(i32, ptr, ptr)
declare i32 @sched_yield()
declare i32 @sigfillset(ptr)
declare extern_weak i32 @pthread_setaffinity_np(ptr, i64, ptr)
declare extern_weak i32 @sched_getaffinity(i32, i64, ptr)
declare extern_weak i32 @sched_getcpu()
