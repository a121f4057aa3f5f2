// The library's enumerations. Host code includes this too, so it leaves the device's built-in types out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "ptosim/abi.hpp"
#include "ptosim/qualifiers.hpp"

#if defined(__NPU_ARCH__) && __NPU_ARCH__ == 2201
#define PTO_NPU_ARCH_A2A3
#elif defined(__NPU_ARCH__)
#define PTO_NPU_ARCH_A5
#if __NPU_ARCH__ == 3510
#define PTO_URMA_SUPPORTED
#endif
#endif

#define PTO_STATIC_ASSERT(...) static_assert(__VA_ARGS__)
#define PTO_CPU_ASSERT(...) ((void)0)

namespace pto {

/// An intrinsic knows an option by the name of its type, wherever it stands among the arguments.
#define PTOSIM_OPTION(Name, Base, ...)                                                                             \
  enum class Name : Base { __VA_ARGS__ };                                                                          \
  constexpr ::ptosim::abi::Arg arg_of(Name value) {                                                                \
    return {::ptosim::abi::Arg::Kind::Option, ::ptosim::abi::Element::Other, static_cast<uint64_t>(value), #Name}; \
  }

enum class TileType { Vec, Mat, Left, Right, Acc, Bias, Scaling, ScaleLeft, ScaleRight, Ctrl };
enum class BLayout { RowMajor, ColMajor };
enum class SLayout { NoneBox, RowMajor, ColMajor };
enum class CompactMode { Null, Normal, RowPlusOne, RowAlignedPadding };
enum class TileLayoutCustom : uint8_t { ND, DN, NZ, ZN, ZZ, NONE };
// clang-format off
enum class Layout {
  ND, DN, NZ, SCALE, MX_A_ND, MX_A_DN, MX_A_ZZ, MX_B_ND, MX_B_DN, MX_B_NN, HIF4_A_ZZ, HIF4_B_NN,
  NC1HWC0, GNC1HWC0, NCHW, GNCHW, NHWC, NDC1HWC0, NCDHW, FRACTAL_Z, FRACTAL_Z_S16S8, FRACTAL_Z_3D, MAX,
};
// clang-format on

// clang-format off
PTOSIM_OPTION(AccPhase, uint8_t, Unspecified, Unknown = 0, Partial = 2, Final)
PTOSIM_OPTION(AccToVecMode, uint8_t, SingleModeVec0, SingleModeVec1, DualModeSplitM, DualModeSplitN)
PTOSIM_OPTION(AtomicType, uint8_t, AtomicNone, AtomicAdd)
PTOSIM_OPTION(CmpMode, uint8_t, EQ, NE, LT, LE, GT, GE)
PTOSIM_OPTION(Coalesce, uint8_t, Row, Elem)
PTOSIM_OPTION(GatherAxis, uint8_t, GATHER_ROW, GATHER_COL)
PTOSIM_OPTION(GatherExec, uint8_t, Scalar, Simt)
PTOSIM_OPTION(GatherOOB, uint8_t, Undefined, Clamp, Wrap, Zero)
PTOSIM_OPTION(HistByte, uint8_t, BYTE_0, BYTE_1, BYTE_2, BYTE_3)
PTOSIM_OPTION(MaskPattern, uint8_t, P0101 = 1, P1010, P0001, P0010, P0100, P1000, P1111)
PTOSIM_OPTION(MxQuantAlg, int, OcpMxFp8E4M3, NvMxFp8E4M3, OcpMxFp4E2M1, NvMxFp4E2M1, Hif4)
PTOSIM_OPTION(PadValue, uint64_t, Null, Zero, Max, Min, CustomBase = uint64_t{1} << 32)
PTOSIM_OPTION(PrintFormat, uint8_t, Width8_Precision4, Width8_Precision2, Width10_Precision6)
PTOSIM_OPTION(QuantScaleAlg, int, OCP, NV)
PTOSIM_OPTION(QuantType, int, MXFP8, MXFP4_E2M1, INT8_SYM, INT8_ASYM)
PTOSIM_OPTION(ReluPreMode, uint8_t, NoRelu, NormalRelu)
PTOSIM_OPTION(RoundMode, uint8_t, CAST_NONE, CAST_RINT, CAST_ROUND, CAST_FLOOR, CAST_CEIL, CAST_TRUNC, CAST_ODD)
PTOSIM_OPTION(SaturationMode, uint8_t, ON, OFF)
PTOSIM_OPTION(ScatterAtomicOp, uint8_t, None, Add, Max, Min)
PTOSIM_OPTION(ScatterAxis, uint8_t, SCATTER_ROW, SCATTER_COL)
PTOSIM_OPTION(ScatterConflict, uint8_t, Last, Default)
PTOSIM_OPTION(ScatterOOB, uint8_t, Undefined, Skip, Clamp, Wrap)
PTOSIM_OPTION(SetFmatrixMode, int, FMATRIX_A_AUTO, FMATRIX_B_AUTO, FMATRIX_A_MANUAL, FMATRIX_B_MANUAL)
PTOSIM_OPTION(STPhase, uint8_t, Unspecified, Partial = 2, Final)
PTOSIM_OPTION(SyncAllMode, uint8_t, Hard, Soft)
PTOSIM_OPTION(SyncCoreType, uint8_t, AIVOnly, AICOnly, Mix)
PTOSIM_OPTION(TFillPadMode, uint8_t, Normal, InPlace, Expand)
PTOSIM_OPTION(TInsertMode, uint8_t, SPLIT2 = 2, SPLIT4)
PTOSIM_OPTION(VecStoreMode, int, ND, NZ)
PTOSIM_OPTION(DivAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(ExpAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(FmodAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(FmodSAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(LogAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(PowAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(RecipAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(RemAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(RemSAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(RsqrtAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
PTOSIM_OPTION(SqrtAlgorithm, uint8_t, DEFAULT, HIGH_PRECISION)
// clang-format on

struct int4b_t {
  static constexpr ptosim::abi::Element kElement = ptosim::abi::Element::I4x2;

  uint8_t bits;

  int4b_t() = default;
  explicit int4b_t(int32_t value) : bits(value & 15) {}
  operator int8_t() const { return static_cast<int8_t>((bits & 7) - (bits & 8)); }
};

namespace GlobalTensorDim {
inline constexpr int DIM_0 = 0, DIM_1 = 1, DIM_2 = 2, DIM_3 = 3, DIM_4 = 4, TOTAL_DIM = 5;
}  // namespace GlobalTensorDim

inline constexpr int DYNAMIC = -1;
inline constexpr int PTO_RANDOM_KEY_SIZE = 2, PTO_RANDOM_COUNTER_SIZE = 4;
using TRandomKey = uint32_t[PTO_RANDOM_KEY_SIZE];
using TRandomCounter = uint32_t[PTO_RANDOM_COUNTER_SIZE];

inline constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13, SYNC_AIV_ONLY_ALL = 14;
inline constexpr uint16_t SYNC_FLAG_ID_MAX = 16;
inline constexpr int32_t SYNCALL_SOFT_WORKSPACE_INT32 = 16;

}  // namespace pto
