// A double-buffered pipeline for 160 threads, as MLIR 22 spells it. The first warp's elected thread starts bulk copies,
// and each of the four other warps gives a stage back with one arrival.
gpu.module @kernels {
  llvm.mlir.global private @stages() {addr_space = 3 : i32, alignment = 128 : i64} : !llvm.array<2 x array<128 x f32>>
  llvm.mlir.global private @full() {addr_space = 3 : i32, alignment = 8 : i64} : !llvm.array<2 x i64>
  llvm.mlir.global private @empty() {addr_space = 3 : i32, alignment = 8 : i64} : !llvm.array<2 x i64>

  llvm.func @bulk_copy(%in: !llvm.ptr<1>, %out: !llvm.ptr<1>) attributes {nvvm.kernel, nvvm.reqntid = array<i32: 160>} {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c2 = arith.constant 2 : i32
    %c4 = arith.constant 4 : i32
    %c32 = arith.constant 32 : i32
    %bytes = arith.constant 512 : i32
    %tiles = arith.constant 8 : i32
    %all_lanes = arith.constant -1 : i32
    %ticks = arith.constant 10000000 : i32
    %stages = llvm.mlir.addressof @stages : !llvm.ptr<3>
    %fulls = llvm.mlir.addressof @full : !llvm.ptr<3>
    %empties = llvm.mlir.addressof @empty : !llvm.ptr<3>
    %tid = nvvm.read.ptx.sreg.tid.x : i32
    %leads = nvvm.elect.sync -> i1
    %in_first_warp = arith.cmpi ult, %tid, %c32 : i32
    %produces = arith.andi %leads, %in_first_warp : i1

    scf.for %s = %c0 to %c2 step %c1 : i32 {
      %full = llvm.getelementptr %fulls[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
      %empty = llvm.getelementptr %empties[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
      nvvm.mbarrier.init %full, %c1, predicate = %produces : !llvm.ptr<3>, i32, i1
      nvvm.mbarrier.init %empty, %c4, predicate = %produces : !llvm.ptr<3>, i32, i1
    }
    nvvm.fence.mbarrier.init
    nvvm.barrier

    scf.if %in_first_warp {
      scf.if %produces {
        scf.for %i = %c0 to %tiles step %c1 : i32 {
          %s = arith.remui %i, %c2 : i32
          %round = arith.divui %i, %c2 : i32
          %parity = arith.andi %round, %c1 : i32
          %previous = arith.xori %parity, %c1 : i32
          %full = llvm.getelementptr %fulls[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
          %empty = llvm.getelementptr %empties[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
          nvvm.mbarrier.try_wait.parity %empty, %previous, %ticks : !llvm.ptr<3>, i32, i32
          nvvm.mbarrier.arrive.expect_tx %full, %bytes : !llvm.ptr<3>, i32
          %from = llvm.getelementptr %in[%i] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, !llvm.array<128 x f32>
          %stage = llvm.getelementptr %stages[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, !llvm.array<128 x f32>
          %to = llvm.addrspacecast %stage : !llvm.ptr<3> to !llvm.ptr<7>
          nvvm.cp.async.bulk.shared.cluster.global %to, %from, %full, %bytes : !llvm.ptr<7>, !llvm.ptr<1>
        }
      }
    } else {
      %column = arith.subi %tid, %c32 : i32
      %zero = arith.constant 0.0 : f32
      %total = scf.for %i = %c0 to %tiles step %c1 iter_args(%sum = %zero) -> (f32) : i32 {
        %s = arith.remui %i, %c2 : i32
        %round = arith.divui %i, %c2 : i32
        %parity = arith.andi %round, %c1 : i32
        %full = llvm.getelementptr %fulls[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
        %empty = llvm.getelementptr %empties[%s] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i64
        nvvm.mbarrier.try_wait.parity %full, %parity, %ticks : !llvm.ptr<3>, i32, i32
        %at = llvm.getelementptr %stages[%s, %column] : (!llvm.ptr<3>, i32, i32) -> !llvm.ptr<3>, !llvm.array<128 x f32>
        %x = llvm.load %at : !llvm.ptr<3> -> f32
        nvvm.bar.warp.sync %all_lanes : i32
        scf.if %leads {
          nvvm.mbarrier.arrive %empty : !llvm.ptr<3>
        }
        %next = arith.addf %sum, %x : f32
        scf.yield %next : f32
      }
      %to = llvm.getelementptr %out[%column] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, f32
      llvm.store %total, %to : f32, !llvm.ptr<1>
    }
    llvm.return
  }
}
