// 34
module {
llvm.mlir.global private @bars() {addr_space = 3 : i32} : !llvm.array<2 x i64>
llvm.mlir.global private @data() {addr_space = 3 : i32} : !llvm.array<1024 x i32>
llvm.func @k(%in: !llvm.ptr<1>) attributes {nvvm.kernel} {
%c0 = arith.constant 0 : i32
%c1 = arith.constant 1 : i32
%c16 = arith.constant 16 : i32
%c32 = arith.constant 32 : i32
%c34 = arith.constant 34 : i32
%c64 = arith.constant 64 : i32
%c1000 = arith.constant 1000 : i32
%c4294967295 = arith.constant 4294967295 : i32
%tid = nvvm.read.ptx.sreg.tid.x : i32
%bar = llvm.mlir.addressof @bars : !llvm.ptr<3>
%bar2 = llvm.getelementptr %bar[1] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i64
%data = llvm.mlir.addressof @data : !llvm.ptr<3>
%data2 = llvm.getelementptr %data[512] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i32
%own = llvm.getelementptr %data[%tid] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
%flag0 = arith.cmpi eq, %tid, %c0 : i32
scf.if %flag0 {
nvvm.mbarrier.init.shared %bar, %c34 : !llvm.ptr<3>, i32
nvvm.mbarrier.init.shared %bar2, %c1 : !llvm.ptr<3>, i32
}
nvvm.barrier
llvm.store %tid, %own : i32, !llvm.ptr<3>
%token = nvvm.mbarrier.arrive.shared %bar : !llvm.ptr<3> -> i64
scf.while : () -> () {
%done = nvvm.mbarrier.test.wait %bar, %token : !llvm.ptr<3>, i64 -> i1
%yes = arith.constant true
%again = arith.xori %done, %yes : i1
scf.condition(%again)
} do {
scf.yield
}
%unused5 = llvm.load %data : !llvm.ptr<3> -> i32
%votes = nvvm.barrier #nvvm.reduction<popc> %tid -> i32
%leads = nvvm.elect.sync -> i1
nvvm.bar.warp.sync %c4294967295 : i32
%flag1 = arith.cmpi eq, %tid, %c0 : i32
scf.if %flag1 {
nvvm.mbarrier.expect_tx %bar2, %c32 : !llvm.ptr<3>, i32
nvvm.mbarrier.arrive.expect_tx %bar2, %c16 : !llvm.ptr<3>, i32
nvvm.cp.async.bulk.shared.cluster.global %data2, %in, %bar2, %c32 : !llvm.ptr<3>, !llvm.ptr<1>
nvvm.mbarrier.complete_tx %bar2, %c16 : !llvm.ptr<3>, i32
%unused6 = nvvm.mbarrier.arrive_drop.nocomplete %bar, %c1 : !llvm.ptr<3>, i32 -> i64
}
nvvm.mbarrier.try_wait.parity.shared %bar2, %c0, %c1000 : !llvm.ptr<3>, i32, i32
%unused7 = llvm.load %data2 : !llvm.ptr<3> -> i32
%flag2 = arith.cmpi ult, %tid, %c32 : i32
scf.if %flag2 {
nvvm.barrier.arrive id = %c1 number_of_threads = %c64
}
%flag3 = arith.cmpi uge, %tid, %c32 : i32
scf.if %flag3 {
nvvm.barrier id = %c1 number_of_threads = %c64
}
nvvm.barrier
%flag4 = arith.cmpi eq, %tid, %c1 : i32
scf.if %flag4 {
nvvm.mbarrier.inval.shared %bar : !llvm.ptr<3>
llvm.store %tid, %bar : i32, !llvm.ptr<3>
}
llvm.return
}
}
