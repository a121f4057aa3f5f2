// One small kernel for each kind of fault that ptosim finds in public kernel projects. With -DFIXED, all are clean.
#include <pto/pto-inst.hpp>

using namespace pto;

template <typename T, int Rows, int Columns, int Pitch = Columns>
using View = GlobalTensor<T, Shape<1, 1, 1, Rows, Columns>, Stride<1, 1, 1, Pitch, 1>>;
template <typename T, int Rows = 1>
using Rows64 = Tile<TileType::Vec, T, Rows, 64>;
using Row = Rows64<float>;
using InL1 = Tile<TileType::Mat, half, 64, 64, BLayout::ColMajor, 64, 64, SLayout::RowMajor>;

#define HAND_OVER(from, to) set_flag(from, to, EVENT_ID0), wait_flag(from, to, EVENT_ID0)
#ifdef FIXED
#define FIX(...) __VA_ARGS__
#else
#define FIX(...)
#endif

// TCI without a tmp runs on the scalar pipe, so a barrier on V does not wait for it.
__global__ __vector__ void indices_from_scalar_pipe() {
  Rows64<int32_t> indices;
  TASSIGN(indices, 0);
  TCI<decltype(indices), int32_t, 0>(indices, 0);
  pipe_barrier(PIPE_V);
  FIX(HAND_OVER(PIPE_S, PIPE_V));
  TADDS(indices, indices, 1);
}

// A mask is added to rows that were never loaded, in the hope that it drowns whatever they hold.
__global__ __vector__ void mask_on_unloaded_rows(__gm__ float* scores) {
  Rows64<float, 2> both;
  Row first;
  TASSIGN(both, 0);
  TASSIGN(first, 0);
  FIX(TEXPANDS(both, 0.f), HAND_OVER(PIPE_V, PIPE_MTE2));
  View<float, 1, 64> source(scores);
  TLOAD(first, source);
  HAND_OVER(PIPE_MTE2, PIPE_V);
  TADDS(both, both, -1e30f);
  HAND_OVER(PIPE_V, PIPE_MTE3);
  View<float, 2, 64> target(scores);
  TSTORE(target, both);
}

// The next piece of work loads its weights while the vector pipe still reads the last ones.
__global__ __vector__ void load_over_an_operand(__gm__ float* weights) {
  Row weight, product;
  TASSIGN(weight, 0);
  TASSIGN(product, 256);
  View<float, 1, 64> source(weights);
  TLOAD(weight, source);
  HAND_OVER(PIPE_MTE2, PIPE_V);
  TMUL(product, weight, weight);
  FIX(HAND_OVER(PIPE_V, PIPE_MTE2));
  TLOAD(weight, source);
}

// Two tiles share their bytes, and no barrier stands between the last read of one and the first write of the other.
__global__ __vector__ void vector_op_over_an_operand() {
  Row state, update, next;
  TASSIGN(state, 0);
  TASSIGN(update, 256);
  TASSIGN(next, 256);
  TEXPANDS(update, 1.f);
  pipe_barrier(PIPE_V);
  TADD(state, update, update);
  FIX(pipe_barrier(PIPE_V));
  TEXPANDS(next, 0.f);
}

// The next sequence clears its state while the last one's is still being stored.
__global__ __vector__ void vector_op_over_a_store(__gm__ float* out) {
  Row state;
  TASSIGN(state, 0);
  TEXPANDS(state, 1.f);
  HAND_OVER(PIPE_V, PIPE_MTE3);
  View<float, 1, 64> target(out);
  TSTORE(target, state);
  FIX(HAND_OVER(PIPE_MTE3, PIPE_V));
  TEXPANDS(state, 0.f);
}

// The scalar unit sets an element of the result just before it is stored.
__global__ __vector__ void set_value_before_a_store(__gm__ float* out) {
  Row result;
  TASSIGN(result, 0);
  TEXPANDS(result, 0.f);
  HAND_OVER(PIPE_V, PIPE_S);
  result.SetValue(0, 1.f);
  FIX(HAND_OVER(PIPE_S, PIPE_MTE3));
  View<float, 1, 64> target(out);
  TSTORE(target, result);
}

// The library moves all the rows of the view, however few the tile has.
__global__ __vector__ void view_taller_than_its_tile(__gm__ float* in) {
  Row row;
  TASSIGN(row, 0);
#ifdef FIXED
  View<float, 1, 64> source(in);
#else
  View<float, 16, 64> source(in);
#endif
  TLOAD(row, source);
}

// The type of a tile is larger than UB, although its valid rows fit.
__global__ __vector__ void tile_type_larger_than_ub() {
#ifdef FIXED
  constexpr int kRows = 2;
#else
  constexpr int kRows = 1024;
#endif
  Tile<TileType::Vec, float, kRows, 64, BLayout::RowMajor, 2, 64> rows;
  TASSIGN(rows, 0);
  TEXPANDS(rows, 0.0F);
}

// A scalar store stays in the data cache, where a load does not see it.
__global__ __vector__ void scalar_store_before_a_load(__gm__ float* carries) {
  carries[0] = 1.f;
  FIX(dcci(carries, SINGLE_CACHE_LINE));
  pipe_barrier(PIPE_ALL);
  Row row;
  TASSIGN(row, 0);
  View<float, 1, 64> source(carries);
  TLOAD(row, source);
}

// The tiles of a product of 64 rows, with both factors in L0.
struct Product {
  AICORE explicit Product(__gm__ half* in) {
    TASSIGN(factors, 0);
    TASSIGN(left, 0);
    TASSIGN(right, 0);
    TASSIGN(sums, 0);
    View<half, 64, 64> source(in);
    TLOAD(factors, source);
    HAND_OVER(PIPE_MTE2, PIPE_MTE1);
    TMOV(right, factors);
    TMOV(left, factors);
  }

  AICORE void compute_into(__gm__ float* out) {
    HAND_OVER(PIPE_MTE1, PIPE_M);
    TMATMUL(sums, left, right);
    HAND_OVER(PIPE_M, PIPE_FIX);
    View<float, 64, 64> target(out);
    TSTORE(target, sums);
  }

  InL1 factors;
  TileLeft<half, 64, 64> left;
  TileRight<half, 64, 64> right;
  TileAcc<float, 64, 64> sums;
};

// The next matmul starts while the fixpipe still stores the accumulator.
__global__ __cube__ void accumulator_reused(__gm__ half* in, __gm__ float* out) {
  Product product(in);
  product.compute_into(out);
  FIX(HAND_OVER(PIPE_FIX, PIPE_M));
  product.compute_into(out + 64 * 64);
}

// Two moves on MTE1 fill the same bytes. The vendor demands a barrier between them.
__global__ __cube__ void move_over_a_move(__gm__ half* in) {
  Product product(in);
  FIX(pipe_barrier(PIPE_MTE1));
  TMOV(product.left, product.factors);
}

// The message of a signal between the cube core and its two vector cores.
constexpr uint64_t signal(int flag) { return 1 | 2 << 4 | flag << 8; }

// The vector cores give the workspace back from MTE3, which does not wait for their load on MTE2.
__global__ __mix__(1, 2) void signal_overtakes_a_load(__gm__ half* in, __gm__ float* workspace) {
#ifdef __DAV_CUBE__
  Product product(in);
  wait_flag_dev(0);
  product.compute_into(workspace);
#else
  Row row;
  TASSIGN(row, 0);
  View<float, 1, 64> source(workspace);
  TLOAD(row, source);
  FIX(HAND_OVER(PIPE_MTE2, PIPE_MTE3));
  ffts_cross_core_sync(PIPE_MTE3, signal(0));
#endif
}

// The last "slot is free" has no wait, so the flag is still raised when the next kernel starts.
__global__ __mix__(1, 2) void last_signal_has_no_wait() {
#ifdef __DAV_CUBE__
  ffts_cross_core_sync(PIPE_FIX, signal(3));
#else
  FIX(wait_flag_dev(3));
#endif
}
