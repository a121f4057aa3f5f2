#include "frontends/driver/golden/folder.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "frontends/driver/io/ranks.hpp"
#include "frontends/driver/launch/coverage.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;

/// Writes `size` bytes, a piece at a time, so that a large buffer is never whole in memory twice.
void write_pieces(std::ostream& out, int64_t size, const std::function<void(int64_t, std::span<std::byte>)>& fill) {
  std::vector<std::byte> piece(1 << 20);
  for (int64_t at = 0; at < size && out; at += std::ssize(piece)) {
    piece.resize(std::min(std::ssize(piece), size - at));
    fill(at, piece);
    out.write(reinterpret_cast<const char*>(piece.data()), std::ssize(piece));
  }
}

/// Copies an output's densely packed values to their places in a file, while the file is written piece by piece.
class Overlay {
 public:
  Overlay(const Golden& golden, std::span<const std::byte> values, int64_t bytes_per_element)
      : range_(golden.output.ranges.begin()),
        end_(golden.output.ranges.end()),
        values_(values),
        shrink_(size_of(golden.stored.dtype()) / bytes_per_element) {}

  /// Overwrites the output's elements in the piece that starts at `offset`. The pieces must come in order.
  void lay(int64_t offset, std::span<std::byte> piece) {
    for (const int64_t stop = offset + std::ssize(piece); range_ != end_ && range_->begin / shrink_ < stop; ++range_) {
      const int64_t begin = std::max(offset, range_->begin / shrink_);
      const int64_t count = std::min(stop, range_->end / shrink_) - begin;
      std::copy_n(values_.begin(), count, &piece[begin - offset]);
      values_ = values_.subspan(count);
      if (range_->end / shrink_ > stop) return;
    }
  }

 private:
  std::vector<isa::ByteRange>::const_iterator range_;
  std::vector<isa::ByteRange>::const_iterator end_;
  std::span<const std::byte> values_;
  int64_t shrink_;
};

void write_input(std::ostream& out, sim::Buffer& buffer) {
  write_pieces(out, buffer.size_bytes(), [&](int64_t offset, std::span<std::byte> piece) {
    for (int64_t at = 0; at < std::ssize(piece); at += sim::Buffer::kPageBytes) {
      const std::span<std::byte> page = piece.subspan(at, std::min(sim::Buffer::kPageBytes, std::ssize(piece) - at));
      if (buffer.written() || !buffer.is_prepared(offset + at)) {
        buffer.initial(offset + at, page);
      } else {
        std::copy_n(buffer.data() + offset + at, page.size(), page.begin());
      }
    }
  });
}

void write_golden(std::ostream& out, const sim::Buffer& buffer, const Golden& golden) {
  Overlay overlay(golden, golden.stored.bytes(), size_of(buffer.dtype()));
  write_pieces(out, buffer.size_bytes(), [&](int64_t offset, std::span<std::byte> piece) {
    buffer.initial(offset, piece);
    overlay.lay(offset, piece);
  });
}

void write_mask(std::ostream& out, const sim::Buffer& buffer, const Golden& golden) {
  std::vector<std::byte> marks(golden.dont_care.size());
  for (std::size_t i = 0; i < marks.size(); ++i) marks[i] = golden.dont_care[i] ? std::byte{1} : std::byte{0};
  Overlay overlay(golden, marks, 1);
  write_pieces(out, buffer.size_bytes() / size_of(buffer.dtype()), [&](int64_t offset, std::span<std::byte> piece) {
    std::ranges::fill(piece, std::byte{0});
    overlay.lay(offset, piece);
  });
}

/// Builds the list of a golden folder's files, and the case.json that names them.
class Planner {
 public:
  Planner(const Request& request, Case launch, Arguments& arguments)
      : request_(request),
        folder_(request.output.folder.value_or(".")),
        case_(std::move(launch)),
        arguments_(arguments) {}

  void add_argument(const Argument& argument, bool has_file) {
    GivenArgument& given = case_.arguments.emplace_back(GivenArgument{.name = argument.name});
    argument_notes_.push_back(argument.is_buffer() && has_file ? describe(arguments_, argument) : "");
    if (!argument.is_buffer()) {
      given.dtype = argument.parameter.type.dtype;
      given.value = argument.value_text();
      return;
    }
    const sim::Buffer& first = arguments_.buffer_of(argument);
    given.dtype = first.dtype();
    if (argument.is_null) {
      given.fill = kNullValue;
      return;
    }
    given.count = first.known_count();
    if (!has_file) {
      given.fill.emplace("0");
      return;
    }
    const fs::path path = path_for(argument.name, is_ptoas() ? argument.name : fmt::format("input{}", ++inputs_));
    for (int rank = 0; rank < arguments_.ranks; ++rank)
      add_file(path_for_rank(path, rank),
               [&buffer = arguments_.buffer_of(argument, rank)](std::ostream& out) { write_input(out, buffer); });
    // An assumed signal buffer gets no file in the case, as giving one promises that no signal comes from outside.
    if (argument.contents == kContextValue) given.fill = kContextValue;
    if (!given.fill && !(argument.assumed && !argument.is_free())) given.file = path;
  }

  /// Adds the files of one output argument, which has a golden for each rank. `number` counts the outputs from 1, and
  /// is 0 if there is only one.
  void add_output(const Argument& argument, const std::vector<const Golden*>& goldens, int number) {
    const std::string suffix = is_ptoas()   ? fmt::format("_{}", argument.name)
                               : number > 0 ? std::to_string(number)
                                            : "";
    Expectation expected;
    expected.name = argument.name;
    expected.file = path_for("golden_" + argument.name, "golden" + suffix);
    if (!is_ptoas()) expected.actual = name_for("output_" + argument.name, "output" + suffix);
    const Golden* loosest = goldens.front();
    for (const Golden* golden : goldens) {
      auto& [rtol, atol, ulp] = expected.tolerance;
      if (golden->tolerance.rtol > rtol) loosest = golden;
      expected.tolerance = {std::max(rtol, golden->tolerance.rtol), std::max(atol, golden->tolerance.atol),
                            std::max(ulp, golden->tolerance.ulp)};
      if (std::ranges::count(golden->dont_care, true) > 0)
        expected.dont_care = path_for("dont_care_" + argument.name, "dont_care" + suffix);
    }
    const int64_t count = arguments_.buffer_of(argument).known_count().value_or(0);
    if (const std::optional<int64_t> pitch = loosest->output.row_pitch; pitch && *pitch < count)
      expected.shape = {isa::ceil_div(count, *pitch), *pitch};
    for (int rank = 0; rank < arguments_.ranks; ++rank) {
      const sim::Buffer& buffer = arguments_.buffer_of(argument, rank);
      const Golden& golden = *goldens[rank];
      add_file(path_for_rank(expected.file, rank), [&](std::ostream& out) { write_golden(out, buffer, golden); });
      if (expected.dont_care)
        add_file(path_for_rank(*expected.dont_care, rank), [&](std::ostream& out) { write_mask(out, buffer, golden); });
    }
    case_.expectations.push_back(expected);
    output_notes_.push_back(loosest->reason);
  }

  std::vector<FolderFile> finish() {
    for (const auto& name : request_.golden.file_names) {
      if (std::ranges::count(keys_, name.first) == 0)
        throw bad_input({request_.path}, "--name has {}, but the files are those of {}", name.first,
                        fmt::join(keys_, ", "));
    }
    if (is_ptoas() && !request_.golden.harness) {
      std::string names;
      for (const Expectation& expected : case_.expectations) names += expected.name + '\n';
      add_file(folder_ / "outputs.txt", [names](std::ostream& out) { out << names; });
    }
    std::ranges::copy(output_notes_, std::back_inserter(argument_notes_));
    add_file(folder_ / "case.json",
             [text = case_text(case_, folder_, argument_notes_)](std::ostream& out) { out << text; });
    return std::move(files_);
  }

 private:
  bool is_ptoas() const { return request_.golden.layout == FolderLayout::Ptoas; }

  /// Returns a file's name: STEM.bin, unless --name gives another for `key`.
  std::string name_for(const std::string& key, const std::string& stem) {
    keys_.push_back(key);
    std::string name = stem + ".bin";
    for (const auto& given : request_.golden.file_names) name = given.first == key ? given.second : name;
    return name;
  }

  fs::path path_for(const std::string& key, const std::string& stem) {
    return (arguments_.ranks > 1 ? folder_ / "rank{rank}" : folder_) / name_for(key, stem);
  }

  void add_file(const fs::path& path, Writer write) { files_.push_back({path, std::move(write)}); }

  const Request& request_;
  fs::path folder_;
  Case case_;
  Arguments& arguments_;
  int inputs_ = 0;
  std::vector<std::string> keys_;
  std::vector<std::string> argument_notes_;
  std::vector<std::string> output_notes_;
  std::vector<FolderFile> files_;
};

}  // namespace

std::vector<FolderFile> plan_folder(const Request& request, Case launch, Arguments& arguments,
                                    const std::vector<Golden>& goldens, sim::ArgumentMask inputs) {
  Planner planner(request, std::move(launch), arguments);
  for (std::size_t i = 0; i < arguments.list.size(); ++i)
    planner.add_argument(arguments.list[i], (inputs & sim::argument_bit(i)) != 0);
  std::map<std::size_t, std::vector<const Golden*>> outputs;
  for (const Golden& golden : goldens) outputs[arguments.position_of(golden.output.buffer)].push_back(&golden);
  int number = 0;
  for (const auto& [position, by_rank] : outputs)
    planner.add_output(arguments.list[position], by_rank, outputs.size() > 1 ? ++number : 0);
  return planner.finish();
}

}  // namespace ptosim::driver
