// What a compiled kernel hands to ptosim. Kernels are C++17, and every header that they include adds to their build
// time, so this one includes next to nothing.
#pragma once

#include <stddef.h>
#include <stdint.h>

namespace ptosim::abi {

/// In the order of isa::DType.
// clang-format off
enum class Element : uint8_t {
  I8, U8, I16, U16, I32, U32, I64, U64, F16, BF16, F32, F64,
  F8E4M3, F8E5M2 = 14, F8E8M0, HiF8, F4E2M1x2, F4E1M2x2, I4x2,
  Bool, Other,
};
// clang-format on

/// On-chip pointers have their memory's number above this bit, so that none is null and the low half is the address.
inline constexpr int kMemoryShift = 32;
/// Returns an address in the memory of MX scales. A kernel gets one by dividing the pointer to their matrix by 16,
/// which moves that memory's number into the top of the low half.
constexpr uint32_t scale_address(uint64_t word) { return static_cast<uint32_t>(word) << 4 >> 4; }
constexpr uint64_t on_chip_pointer(int tile_type, uint64_t address) {
  constexpr int kScaleLeft = 7, kScaleRight = 8;
  const bool holds_scales = tile_type == kScaleLeft || tile_type == kScaleRight;
  return (static_cast<uint64_t>(tile_type + 1) << kMemoryShift) +
         (holds_scales ? scale_address(address) : static_cast<uint32_t>(address));
}

/// A pointer into L0C keeps its bits from this one on, where mad finds the address of its bias.
inline constexpr int kBiasShift = 38;
inline constexpr int kAccumulatorTileType = 4;

/// The template arguments of a pto::Tile. Each enumeration keeps its number.
struct TileTraits {
  int tile_type;
  Element element;
  int rows, cols, valid_rows, valid_cols;
  int order, boxing, fractal_bytes;
  uint64_t pad;
  int compact;
};

struct TileState {
  const TileTraits* traits_;
  unsigned RowMaskInternal;
  unsigned ColMaskInternal;
  uint64_t pointer_ = 0;
  const void* assigned_at_ = nullptr;
  bool k_aligned_ = false;
};

inline constexpr int kConvRank = 6;

struct ConvState {
  int tile_type_;
  Element element_;
  int layout_;
  int buffer_size_;
  int rank_;
  int64_t shape[kConvRank] = {};
  uint64_t pointer_ = 0;
  uint64_t pad_bits_ = 0;
  uint8_t pads_[4] = {};  // Left, right, top, bottom.
  uint16_t map_h_ = 0, map_w_ = 0, filter_h_ = 1, filter_w_ = 1;
  uint16_t dilation_h_ = 1, dilation_w_ = 1, stride_h_ = 1, stride_w_ = 1;
  uint16_t channels_ = 0, repeat_stride_ = 0, repeat_times_ = 1, repeat_mode_ = 0, dst_stride_ = 0, dst_row_ = 0;
  bool transposes_ = false;
};

inline constexpr int kTensorRank = 5;

struct Extents {
  int64_t values[kTensorRank];
};

struct TensorState {
  const volatile void* pointer_;
  Element element_;
  int layout_;
  Extents shape_;
  Extents stride_;
};

/// One side of a pto::TPipe.
struct PipeEnd {
  uint32_t tileIndex = 0;
  uint32_t subTileIndex = 0;
  int entryOffset = 0;
  bool has_offset_ = false;
  bool waits_ = true;
  bool signals_ = true;
};

struct PipeState {
  int flag_, direction_;
  uint32_t slot_bytes_, slots_, local_slots_;
  bool has_unit_flag_;
  const volatile void* gm_;
  uint32_t ub_address_, l1_address_;
  PipeEnd* producer_ = nullptr;
  PipeEnd* consumer_ = nullptr;
  uint64_t number_ = 0;  // Which of the core's FIFOs it is, counted from 1.
};

/// One argument of an intrinsic.
struct Arg {
  enum class Kind : uint8_t { Skipped, Null, Number, Option, Text, Tile, Conv, Tensor, Pipe, Object };

  Kind kind = Kind::Skipped;
  Element element = Element::Other;  // Of a number.
  uint64_t bits = 0;                 // A number, the value of an option, or an address.
  const char* type = "";             // The enumeration of an option. Empty for a number among the template arguments.
};

/// What a compiler knows of a call of an intrinsic, or of one of its arguments. Each call that the source instantiates
/// leaves a list of these in the built kernel, whether or not it ever runs. The first is of the kind Text.
struct alignas(32) Sketch {
  Arg::Kind kind = Arg::Kind::Skipped;
  char name[23] = {};      // Of the intrinsic, or of an option's enumeration.
  int64_t value = 0;       // The value of an option, the layout of a tensor or, for a call, 1 in automatic mode.
  TileTraits traits = {};  // For a number or a tensor, only the element is set.
  int64_t shape[kTensorRank] = {};
  bool is_known_at_run_time = false;
};

/// Returns a number that tells the sketches of one call from those of any other.
constexpr uint64_t digest_of(const Sketch* call, size_t count) {
  uint64_t digest = 0;
  const auto stir = [&digest](int64_t word) {
    digest = (digest ^ digest >> 29 ^ static_cast<uint64_t>(word)) * 0x9E3779B97F4A7C15;
  };
  for (const Sketch* each = call; each < call + count; ++each) {
    const TileTraits& tile = each->traits;
    const int64_t words[] = {static_cast<int>(each->kind),
                             each->value,
                             tile.tile_type,
                             static_cast<int>(tile.element),
                             tile.rows,
                             tile.cols,
                             tile.valid_rows,
                             tile.valid_cols,
                             tile.order,
                             tile.boxing,
                             tile.fractal_bytes,
                             static_cast<int64_t>(tile.pad),
                             tile.compact};
    for (const int64_t word : words) stir(word);
    for (const int64_t size : each->shape) stir(size);
    for (const char letter : each->name) stir(letter);
  }
  return digest;
}

/// Runs an intrinsic on the calling core, and returns its value if it has one.
extern "C" uint64_t ptosim_call(const char* name, const Arg* args, size_t count);

/// The most words that a machine instruction is called with. Each address of a list counts as one.
inline constexpr int kMaxWords = 26;

/// Issues a machine instruction on the calling core, and returns its value if it has one. `dst` and `src` are the types
/// of its operands, and `count` words of type int64_t follow.
uint64_t issue(const char* name, Element dst, Element src, int count, ...);

/// The type of one argument of a register builtin.
struct RegisterArgument {
  enum class Kind : uint8_t { End, Vector, Mask, Align, Address, Pointer, Number, Option };

  Kind kind = Kind::End;
  Element element = Element::Other;  // Of a vector or a number, or of what a pointer points to.
  int value = 0;                     // The position of an option among `words`.
  const char* words = "";            // Those of an option's enumeration, with spaces between them.
};

/// Adds a register op to the calling core's vector scope. `form` tells the builtins of one name apart. `arguments` ends
/// with one of the kind End, and `places` has the address of each that the form names.
void record(const char* name, int form, const RegisterArgument* arguments, const volatile void* const* places);

/// ptosim puts one around each `for` loop of a source that uses address registers, which follow the loops' trips.
struct CountedLoop {
  CountedLoop();
  ~CountedLoop();
  CountedLoop(const CountedLoop&) = delete;
  CountedLoop& operator=(const CountedLoop&) = delete;

  CountedLoop* outer;
  int64_t trips = 0;  // Those that have begun.
};

/// Returns the sum, over the loops around the call in its vector scope, of each one's trip times its stride. The
/// outermost loop has the first stride.
int64_t offset_in_loops(const uint32_t* strides, size_t count);

/// A vector scope is open while one of these lives.
struct VectorScope {
  VectorScope();
  ~VectorScope();
  VectorScope(const VectorScope&) = delete;
  VectorScope& operator=(const VectorScope&) = delete;

  CountedLoop* outer_loop;
};

/// One argument of a tile op of the user's pto-isa.
struct HeldArgument {
  enum class Kind : uint8_t { Other, Tile, Tensor };

  Kind kind = Kind::Other;
  int tile_type = 0;
  int64_t bytes = 0;
  uint64_t* pointer = nullptr;  // Where the tile keeps its address, which the op may change.
};

/// ptosim puts one at the start of each tile op of the user's pto-isa. Only the outermost counts.
struct TileOp {
  TileOp(const char* own_name, const HeldArgument* own_arguments, size_t own_count);
  /// Moves the address of each tile to where ptosim keeps that memory, as TASSIGN leaves a bare offset.
  ~TileOp();
  TileOp(const TileOp&) = delete;
  TileOp& operator=(const TileOp&) = delete;

  const char* name;
  const HeldArgument* arguments;
  size_t count;
  int64_t number = 0;  // ptosim numbers it at its first instruction.
};

/// A parameter of a kernel's entry.
struct Parameter {
  Element element;
  bool is_pointer;
};

/// `run` takes the bits of each argument.
struct Entry {
  const Parameter* parameters;
  size_t count;
  void (*run)(const uint64_t* arguments);
};

/// A copy has no alignment to keep, and any other access is of one number or one aligned struct.
enum class Access : uint8_t { Read, VolatileRead, CopyFrom, Write, VolatileWrite, CopyTo };

/// One call of a builtin of SIMT.
struct ThreadOp {
  enum class Kind : uint8_t { Row, Convert, Barrier, Fence, Launch, Bound, StaticUb };
  struct Type {
    Element element = Element::Other;
    bool is_pair = false;
  };

  const char* name;
  Kind kind;
  const char* row;  // The name of an op of isa/simt or, for a conversion, the letter of its rounding.
  Type type = {};
  Type result = {};  // Only a conversion has one.
  uint64_t operands[6] = {};
};

/// Runs the op on the calling thread or core, and returns its value if it has one.
uint64_t run_thread_op(const ThreadOp& op);

/// ptosim puts one around each loop of a SIMT function.
struct ThreadLoop {
  ThreadLoop();
  ~ThreadLoop();
  ThreadLoop(const ThreadLoop&) = delete;
  ThreadLoop& operator=(const ThreadLoop&) = delete;

  ThreadLoop* outer;
  const void* code;   // Where the loop starts.
  int64_t steps = 0;  // It rises with each trip.
};

/// What joins a loaded kernel to ptosim. `frame` is the frame record of the hook that the kernel called.
struct Link {
  uint64_t stack_garbage;  // What each new frame is filled with. It comes first, where assembly code expects it.
  uint64_t (*call)(void* frame, const char* name, const Arg* args, size_t count);
  uint64_t (*issue)(void* frame, const char* name, Element dst, Element src, const int64_t* words, size_t count);
  void (*record)(void* frame, const char* name, int form, const RegisterArgument* arguments,
                 const volatile void* const* places);
  void (*scope)(void* frame, bool begins);
  void (*access)(void* frame, uintptr_t address, size_t bytes, Access access);
  uint64_t (*thread_op)(void* frame, const ThreadOp& op);
  void (*tick)(void* frame);
  void (*compare)(uint64_t place, int64_t left, int64_t right);  // Null unless the control path is traced.
  uintptr_t stack_end;
  uintptr_t image_begin;
  uintptr_t image_bytes;
  uint32_t blocks_until_tick;
  int polling_loops;          // Those that the core is in.
  int flushing_loops;         // Those of them that drop a cache line or bypass the cache.
  TileOp* tile_op;            // The one that the core is in, or null.
  ThreadLoop* thread_loop;    // The innermost that the running SIMT thread is in.
  CountedLoop* counted_loop;  // The innermost that the core is in. A vector scope starts with none.
};

extern "C" __attribute__((visibility("default"))) Link ptosim_link;

/// ptosim puts one around each loop that may wait for another core.
class PollingLoop {
 public:
  explicit PollingLoop(int flushes) : flushes_(flushes) {
    ++ptosim_link.polling_loops;
    ptosim_link.flushing_loops += flushes_;
  }
  ~PollingLoop() {
    --ptosim_link.polling_loops;
    ptosim_link.flushing_loops -= flushes_;
  }

 private:
  int flushes_;
};

}  // namespace ptosim::abi
