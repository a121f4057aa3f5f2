// The tile intrinsics. Each only hands its name, its options and its operands to ptosim, which knows what they mean.
#pragma once

#include "pto/common/events.hpp"
#include "pto/common/global_tensor.hpp"
#include "pto/common/tile.hpp"

// clang-format off
#define PTOSIM_EACH_INTRINSIC(X) \
  X(MGATHER) X(MSCATTER) X(SETFMATRIX) X(SET_IMG2COL_PADDING) X(SET_IMG2COL_RPT) X(SET_QUANT_VECTOR) X(SYNCALL) \
  X(TABS) X(TADD) X(TADDC) X(TADDDEQRELU) X(TADDRELUCONV) X(TADDS) X(TADDSC) X(TALLOC) X(TAND) X(TANDS) X(TAXPY) \
  X(TCI) X(TCMP) X(TCMPS) X(TCOLARGMAX) X(TCOLARGMIN) X(TCOLEXPAND) X(TCOLEXPANDADD) X(TCOLEXPANDDIV) \
  X(TCOLEXPANDEXPDIF) X(TCOLEXPANDMAX) X(TCOLEXPANDMIN) X(TCOLEXPANDMUL) X(TCOLEXPANDSUB) X(TCOLMAX) X(TCOLMIN) \
  X(TCOLPROD) X(TCOLSUM) X(TCONCAT) X(TCVT) X(TDEINTERLEAVE) X(TDEQUANT) X(TDIV) X(TDIVS) X(TEXP) X(TEXPANDS) \
  X(TEXTRACT) X(TEXTRACT_FP) X(TFILLPAD) X(TFILLPAD_EXPAND) X(TFILLPAD_INPLACE) X(TFMOD) X(TFMODS) X(TFREE) \
  X(TFUSEDMULADD) X(TFUSEDMULADDRELU) X(TGATHER) X(TGATHERB) X(TGEMV) X(TGEMV_ACC) X(TGEMV_BIAS) X(TGEMV_MX) \
  X(TGET_SCALE_ADDR) X(THISTOGRAM) X(TIMG2COL) X(TINSERT) X(TINSERT_FP) X(TINTERLEAVE) X(TLOAD) X(TLOG) X(TLRELU) \
  X(TMATMUL) X(TMATMUL_ACC) X(TMATMUL_BIAS) X(TMATMUL_MX) X(TMAX) X(TMAXS) X(TMIN) X(TMINS) X(TMOV) X(TMOV_FP) \
  X(TMRGSORT) X(TMUL) X(TMULADDDST) X(TMULS) X(TNEG) X(TNOT) X(TOR) X(TORS) X(TPAIRREDUCESUM) X(TPARTADD) \
  X(TPARTARGMAX) X(TPARTARGMIN) X(TPARTMAX) X(TPARTMIN) X(TPARTMUL) X(TPOP) X(TPOW) X(TPOWS) X(TPREFETCH) \
  X(TPRELU) X(TPRINT) X(TPUSH) X(TQUANT) X(TRANDOM) X(TRECIP) X(TRELU) X(TREM) X(TREMS) X(TRESHAPE) X(TROWARGMAX) \
  X(TROWARGMIN) X(TROWEXPAND) X(TROWEXPANDADD) X(TROWEXPANDDIV) X(TROWEXPANDEXPDIF) X(TROWEXPANDMAX) \
  X(TROWEXPANDMIN) X(TROWEXPANDMUL) X(TROWEXPANDSUB) X(TROWMAX) X(TROWMIN) X(TROWPROD) X(TROWSUM) X(TRSQRT) \
  X(TSCATTER) X(TSEL) X(TSELS) X(TSHL) X(TSHLS) X(TSHR) X(TSHRS) X(TSORT32) X(TSQRT) X(TSTORE) X(TSTORE_FP) \
  X(TSUB) X(TSUBC) X(TSUBRELU) X(TSUBRELUCONV) X(TSUBS) X(TSUBSC) X(TSUBVIEW) X(TTRANS) X(TTRI) X(TXOR) X(TXORS)
// clang-format on

#define PTOSIM_LIST(...) __VA_ARGS__
/// One overload, for one pattern of explicit template arguments. The types among those only repeat the operands' own.
#define PTOSIM_OVERLOAD(function, name, parameters, options)                    \
  template <PTOSIM_LIST parameters, typename... Args>                           \
  PTOSIM_UNCOUNTED PTOSIM_SKETCHED RecordEvent function(Args&&... args) {       \
    PTOSIM_SKETCH(#name, PTOSIM_LIST options, ptosim::abi::kSketchOf<Args>...); \
    using ptosim::abi::arg_of;                                                  \
    const ptosim::abi::Arg list[] = {PTOSIM_LIST options, arg_of(args)...};     \
    ptosim::abi::ptosim_call(#name, list, sizeof list / sizeof *list);          \
    return {};                                                                  \
  }
#define PTOSIM_OF(value) ptosim::abi::Option<value>()
#define PTOSIM_INTRINSIC(name)                                                \
  PTOSIM_OVERLOAD(name, name, (auto... Options), ({}, PTOSIM_OF(Options)...)) \
  PTOSIM_OVERLOAD(name, name, (typename Type, typename... Types), ({}))
/// Options after these types, and before them too.
#define PTOSIM_AFTER(name, ...) \
  PTOSIM_OVERLOAD(name, name, (__VA_ARGS__, auto Option, auto... Options), (PTOSIM_OF(Option), PTOSIM_OF(Options)...))
#define PTOSIM_AROUND(name, ...)                                                       \
  PTOSIM_OVERLOAD(name, name, (auto First, __VA_ARGS__, auto Option, auto... Options), \
                  (PTOSIM_OF(First), PTOSIM_OF(Option), PTOSIM_OF(Options)...))
#define PTOSIM_BEFORE(name) \
  PTOSIM_OVERLOAD(name, name, (auto Option, typename Type, typename... Types), (PTOSIM_OF(Option)))
#define PTOSIM_T1 typename
#define PTOSIM_T2 PTOSIM_T1, typename
#define PTOSIM_T3 PTOSIM_T2, typename
#define PTOSIM_T4 PTOSIM_T3, typename
#define PTOSIM_T5 PTOSIM_T4, typename

namespace pto {

struct MrgSortExecutedNumList {
  uint16_t mrgSortList0, mrgSortList1, mrgSortList2, mrgSortList3;
};
inline ptosim::abi::Arg arg_of(MrgSortExecutedNumList& counts) {
  return {ptosim::abi::Arg::Kind::Object, ptosim::abi::Element::Other, reinterpret_cast<uintptr_t>(&counts)};
}

PTOSIM_EACH_INTRINSIC(PTOSIM_INTRINSIC)

// clang-format off
PTOSIM_AFTER(SETFMATRIX, PTOSIM_T1) PTOSIM_AFTER(SET_IMG2COL_PADDING, PTOSIM_T1) PTOSIM_AFTER(SET_IMG2COL_RPT, PTOSIM_T1)
PTOSIM_AFTER(TALLOC, PTOSIM_T2) PTOSIM_AFTER(TFREE, PTOSIM_T1) PTOSIM_AFTER(TFREE, PTOSIM_T2)
PTOSIM_AFTER(TPOP, PTOSIM_T2) PTOSIM_AFTER(TPUSH, PTOSIM_T2)
PTOSIM_AFTER(TCI, PTOSIM_T2) PTOSIM_AFTER(TCI, PTOSIM_T3) PTOSIM_AFTER(TTRI, PTOSIM_T1)
PTOSIM_AFTER(TEXTRACT, PTOSIM_T2) PTOSIM_AFTER(TEXTRACT, PTOSIM_T3) PTOSIM_AFTER(TEXTRACT_FP, PTOSIM_T3)
PTOSIM_AFTER(TINSERT, PTOSIM_T2) PTOSIM_AFTER(TINSERT, PTOSIM_T3) PTOSIM_AFTER(TINSERT_FP, PTOSIM_T3)
PTOSIM_AFTER(TMOV, PTOSIM_T2) PTOSIM_AFTER(TMOV, PTOSIM_T3) PTOSIM_AFTER(TMOV_FP, PTOSIM_T3)
PTOSIM_AFTER(TSTORE, PTOSIM_T2) PTOSIM_AFTER(TSTORE_FP, PTOSIM_T3)
PTOSIM_AFTER(TFILLPAD, PTOSIM_T1) PTOSIM_AFTER(TIMG2COL, PTOSIM_T2)
PTOSIM_AFTER(TGATHER, PTOSIM_T2) PTOSIM_AFTER(TGATHER, PTOSIM_T4) PTOSIM_AFTER(TGATHER, PTOSIM_T5)
PTOSIM_AFTER(TMRGSORT, PTOSIM_T4) PTOSIM_AFTER(TMRGSORT, PTOSIM_T5) PTOSIM_AFTER(TMRGSORT, PTOSIM_T5, typename)
PTOSIM_AROUND(TMOV, PTOSIM_T2) PTOSIM_AROUND(TMOV, PTOSIM_T3) PTOSIM_AROUND(TMOV_FP, PTOSIM_T3)
PTOSIM_AROUND(TSTORE, PTOSIM_T2) PTOSIM_AROUND(TQUANT, PTOSIM_T5)
PTOSIM_BEFORE(TMOV) PTOSIM_BEFORE(TMOV_FP) PTOSIM_BEFORE(TSTORE) PTOSIM_BEFORE(TQUANT) PTOSIM_BEFORE(TINSERT)
PTOSIM_BEFORE(TMATMUL) PTOSIM_BEFORE(TMATMUL_ACC) PTOSIM_BEFORE(TMATMUL_BIAS) PTOSIM_BEFORE(TMATMUL_MX)
PTOSIM_BEFORE(TGEMV) PTOSIM_BEFORE(TGEMV_ACC) PTOSIM_BEFORE(TGEMV_BIAS) PTOSIM_BEFORE(TGEMV_MX)
PTOSIM_BEFORE(TDIV) PTOSIM_BEFORE(TDIVS) PTOSIM_BEFORE(TEXP) PTOSIM_BEFORE(TLOG) PTOSIM_BEFORE(TRECIP)
PTOSIM_BEFORE(TSQRT) PTOSIM_BEFORE(TRSQRT) PTOSIM_BEFORE(TPOW) PTOSIM_BEFORE(TPOWS) PTOSIM_BEFORE(TFMOD)
PTOSIM_BEFORE(TFMODS) PTOSIM_BEFORE(TREM) PTOSIM_BEFORE(TREMS) PTOSIM_BEFORE(TROWEXPANDDIV)
PTOSIM_BEFORE(TCOLEXPANDDIV) PTOSIM_BEFORE(TCVT) PTOSIM_BEFORE(TFILLPAD) PTOSIM_BEFORE(THISTOGRAM)
PTOSIM_BEFORE(TRANDOM) PTOSIM_BEFORE(TPRINT) PTOSIM_BEFORE(MGATHER) PTOSIM_BEFORE(MSCATTER)
PTOSIM_OVERLOAD(TQUANT, TQUANT, (auto A, auto B, typename Type, typename... Types), (PTOSIM_OF(A), PTOSIM_OF(B)))
PTOSIM_OVERLOAD(TSCATTER, TSCATTER, (auto A, auto B, typename Type, typename... Types), (PTOSIM_OF(A), PTOSIM_OF(B)))

// The names behind the intrinsics, which kernels call as well.
#define PTOSIM_INNER(name) PTOSIM_OVERLOAD(name##_IMPL, name, (auto... Options), ({}, PTOSIM_OF(Options)...))
PTOSIM_EACH_INTRINSIC(PTOSIM_INNER)
    // clang-format on

    template <typename Address>
    PTOSIM_UNCOUNTED void TASSIGN(ptosim::abi::TileState& tile, Address address) {
  if (!kIsAutomatic) ptosim::abi::call("TASSIGN", tile, (uint64_t)address);
}
template <typename Address>
void TASSIGN(ptosim::abi::ConvState& tile, Address address) {
  ptosim::abi::call("TASSIGN", tile, (uint64_t)address);
}
inline void TASSIGN(ptosim::abi::TensorState& tensor, const volatile void* pointer) { tensor.pointer_ = pointer; }
template <std::size_t Address, typename AnyTile>
void TASSIGN(AnyTile& tile) {
  TASSIGN(tile, Address);
}
template <typename Object, typename Address>
void TASSIGN_IMPL(Object& object, Address address) {
  TASSIGN(object, address);
}

template <typename Result, typename... Events>
RecordEvent SET_QUANT_SCALAR(float scale, Events&... events) {
  ptosim::abi::call("SET_QUANT_SCALAR", ptosim::abi::kElementOf<Result>, scale, events...);
  return {};
}

}  // namespace pto
