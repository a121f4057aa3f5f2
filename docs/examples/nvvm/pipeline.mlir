// A double-buffered pipeline for 256 threads. Threads 0-127 fill a stage, and threads 128-255 sum what it holds.
module {
  llvm.mlir.global private @stages() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<2 x array<128 x f32>>
  llvm.mlir.global private @full() {addr_space = 3 : i32, alignment = 8 : i64} : !llvm.array<2 x i64>
  llvm.mlir.global private @empty() {addr_space = 3 : i32, alignment = 8 : i64} : !llvm.array<2 x i64>

  llvm.func @pipeline(%in: !llvm.ptr<1>, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c2 = arith.constant 2 : i32
    %c32 = arith.constant 32 : i32
    %c128 = arith.constant 128 : i32
    %tiles = arith.constant 8 : i32
    %ticks = arith.constant 10000000 : i32
    %stages = llvm.mlir.addressof @stages : !llvm.ptr<3>
    %fulls = llvm.mlir.addressof @full : !llvm.ptr<3>
    %empties = llvm.mlir.addressof @empty : !llvm.ptr<3>
    %tid = nvvm.read.ptx.sreg.tid.x : i32

    %is_first = arith.cmpi eq, %tid, %c0 : i32
    scf.if %is_first {
      scf.for %s = %c0 to %c2 step %c1 : i32 {
        %full = llvm.getelementptr %fulls[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
        %empty = llvm.getelementptr %empties[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
        nvvm.mbarrier.init.shared %full, %c1 : !llvm.ptr<3>, i32
        nvvm.mbarrier.init.shared %empty, %c128 : !llvm.ptr<3>, i32
      }
    }
    nvvm.barrier

    %is_producer = arith.cmpi ult, %tid, %c128 : i32
    scf.if %is_producer {
      %in_first_warp = arith.cmpi ult, %tid, %c32 : i32
      scf.for %i = %c0 to %tiles step %c1 : i32 {
        %s = arith.remui %i, %c2 : i32
        %round = arith.divui %i, %c2 : i32
        %parity = arith.andi %round, %c1 : i32
        // On a new barrier, a wait with parity 1 returns at once: both stages start empty.
        %previous = arith.xori %parity, %c1 : i32
        %full = llvm.getelementptr %fulls[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
        %empty = llvm.getelementptr %empties[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
        nvvm.mbarrier.try_wait.parity.shared %empty, %previous, %ticks : !llvm.ptr<3>, i32, i32
        %from = llvm.getelementptr %in[%i, %tid] : (!llvm.ptr<1>, i32, i32) -> !llvm.ptr<1>, !llvm.array<128 x f32>
        %to = llvm.getelementptr %stages[%s, %tid] : (!llvm.ptr<3>, i32, i32) -> !llvm.ptr<3>, !llvm.array<128 x f32>
        %x = llvm.load %from : !llvm.ptr<1> -> f32
        llvm.store %x, %to : f32, !llvm.ptr<3>
        // The producers meet, and then one of them arrives for all.
        nvvm.barrier id = %c1 number_of_threads = %c128
        %leads = nvvm.elect.sync -> i1
        %is_elected = arith.andi %leads, %in_first_warp : i1
        scf.if %is_elected {
          %token = nvvm.mbarrier.arrive.shared %full : !llvm.ptr<3> -> i64
        }
      }
    } else {
      %column = arith.subi %tid, %c128 : i32
      %zero = arith.constant 0.0 : f32
      %total = scf.for %i = %c0 to %tiles step %c1 iter_args(%sum = %zero) -> (f32) : i32 {
        %s = arith.remui %i, %c2 : i32
        %round = arith.divui %i, %c2 : i32
        %parity = arith.andi %round, %c1 : i32
        %full = llvm.getelementptr %fulls[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
        %empty = llvm.getelementptr %empties[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
        nvvm.mbarrier.try_wait.parity.shared %full, %parity, %ticks : !llvm.ptr<3>, i32, i32
        %at = llvm.getelementptr %stages[%s, %column] : (!llvm.ptr<3>, i32, i32) -> !llvm.ptr<3>, !llvm.array<128 x f32>
        %x = llvm.load %at : !llvm.ptr<3> -> f32
        %token = nvvm.mbarrier.arrive.shared %empty : !llvm.ptr<3> -> i64
        %next = arith.addf %sum, %x : f32
        scf.yield %next : f32
      }
      %to = llvm.getelementptr %out[%column] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
      llvm.store %total, %to : f32, !llvm.ptr<1>
    }
    llvm.return
  }
}
