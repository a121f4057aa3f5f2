#include "frontends/driver/golden/harness.hpp"

#include <algorithm>
#include <sstream>

#include "frontends/cpp/source/tokens.hpp"
#include "frontends/cpp/source/toolchain.hpp"
#include "frontends/driver/explore/climb.hpp"
#include "frontends/driver/io/cpp_files.hpp"
#include "frontends/driver/io/files.hpp"
#include "frontends/support/literal.hpp"
#include "sim/analysis/trial.hpp"
#include "sim/support/text.hpp"

namespace ptosim::driver {
namespace {

namespace fs = std::filesystem;

std::string text_of(const fs::path& path) {
  std::string text = read_text(path, {path});
  // A compiler takes a lone CR as a line end, too.
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  return std::string(sim::without_byte_order_mark(text));
}

/// The tokens of one of the harness's source files, without preprocessing.
class Source {
 public:
  explicit Source(const fs::path& path) : path_(path), tokens_(text_of(path)) {}

  const cpp::Tokens& tokens() const { return tokens_; }
  sim::Location locate(std::size_t i) const { return {path_, tokens_[i].line, tokens_[i].column}; }

  /// Returns the index of the first word for which `is_it` holds, or throws. `what` completes "found no ...".
  template <typename Test>
  std::size_t find(std::string_view what, Test is_it) const {
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      if (tokens_[i].is_word() && is_it(i)) return i;
    }
    throw bad_input({path_, 1, 1}, "found no {}; expected a file as generate_testcase.py writes it", what);
  }

  /// Returns the index of the token at which a variable is first given a value, if there is one.
  std::optional<std::size_t> assignment_of(std::string_view name) const {
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
      if (tokens_[i] == name && tokens_[i + 1] == "=") return i;
    }
    return std::nullopt;
  }

  /// Returns the number that runs from token `i` to the next `;` or `,`, without its suffix.
  std::string number_at(std::size_t i) const {
    std::string text;
    for (; i < tokens_.size() && tokens_[i] != ";" && tokens_[i] != ","; ++i) text += tokens_[i].text;
    if (text == "true" || text == "false") return text == "true" ? "1" : "0";
    return text.substr(0, text.find_last_not_of(text.starts_with("0x") ? "uUlL" : "uUlLfF") + 1);
  }

  int64_t count_at(std::size_t i, int64_t least, int64_t most) const {
    const std::optional<int64_t> count = parse_integer(number_at(i), 64);
    if (!count || *count < least || *count > most)
      throw bad_input(locate(i), "expected a whole number from {} to {}, found {}", least, most, number_at(i));
    return *count;
  }

 private:
  fs::path path_;
  cpp::Tokens tokens_;
};

GivenArgument argument_named(const Source& main, std::size_t at) {
  constexpr std::string_view kPointerSuffix = "Device";
  std::string name(main.tokens()[at].text);
  if (!main.tokens()[at].is_word() || main.tokens()[at + 1] != ",")
    throw bad_input(main.locate(at), "expected the name of a variable, as generate_testcase.py writes it");
  if (name.ends_with(kPointerSuffix)) {
    name.resize(name.size() - kPointerSuffix.size());
    const std::optional<std::size_t> count = main.assignment_of("elemCount_" + name);
    if (!count) return {name, main.locate(at)};
    return {
        .name = name, .location = main.locate(*count), .count = main.count_at(*count + 2, 0, sim::Buffer::kMaxBytes)};
  }
  const std::optional<std::size_t> value = main.assignment_of(name);
  if (!value) throw bad_input(main.locate(at), "found no line that gives {} a number", name);
  return {.name = name, .location = main.locate(*value), .value = main.number_at(*value + 2)};
}

std::vector<GivenArgument> arguments_in(const Source& main) {
  const cpp::Tokens& tokens = main.tokens();
  const std::size_t call = main.find("call of a Launch function", [&](std::size_t i) {
    return tokens[i].text.starts_with("Launch") && tokens[i + 1] == "(" && tokens[i - 1] != "void";
  });
  if (tokens[tokens[call + 1].partner] != ")") throw bad_input(main.locate(call), "this call has no closing bracket");
  std::vector<GivenArgument> arguments;
  // The call's last argument is the stream, which is left out.
  for (std::size_t at = call + 2; at + 1 < tokens[call + 1].partner; at += 2)
    arguments.push_back(argument_named(main, at));
  return arguments;
}

}  // namespace

fs::path harness_kernel(const fs::path& folder) {
  std::vector<fs::path> found;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    if (path.filename().string().ends_with("_kernel.cpp")) found.push_back(path);
  }
  if (error) throw bad_input({folder}, "cannot read the directory: {}", error.message());
  if (found.size() != 1)
    throw bad_input({folder}, "expected one file named *_kernel.cpp, found {}; name the kernel", found.size());
  return found.front();
}

Case load_harness(const fs::path& folder, const fs::path& kernel) {
  Case harness{kernel, {kernel}};
  harness.arguments = arguments_in(Source(folder / "main.cpp"));

  const Source launch(folder / "launch.cpp");
  const std::size_t entry =
      launch.find("launch with <<<", [&](std::size_t i) { return launch.tokens().spells(i + 1, "<<<"); });
  std::size_t blocks = entry + 1;
  while (launch.tokens()[blocks].text.starts_with('<')) ++blocks;
  harness.block_dim = static_cast<int>(launch.count_at(blocks, 1, kMaxBlocks));
  // The generator wraps the two functions of a mixed kernel in one, which the IR lacks.
  if (is_cpp_source(kernel)) harness.entries = {std::string(launch.tokens()[entry].text)};

  // This macro picks pto-isa's implementation. --cce-aicore-arch names A5's core for A3's mixed kernels too.
  const std::string flags = text_of(folder / "CMakeLists.txt");
  harness.arch = flags.find("-DREGISTER_BASE") != std::string::npos ? isa::Arch::A5 : isa::Arch::A3;

  const fs::path list = folder / "outputs.txt";
  std::istringstream names(text_of(list));
  for (std::string name; names >> name;) {
    const auto argument = std::ranges::find(harness.arguments, name, &GivenArgument::name);
    if (argument == harness.arguments.end() || argument->value)
      throw bad_input({list, 1, 1}, "{} is not one of the buffers in main.cpp", name);
    harness.expectations.push_back({name, {list, 1, 1}});
  }
  return harness;
}

std::vector<sim::Finding> find_short_buffers(const Case& harness, const Kernel& kernel, sim::Launch launch,
                                             const Arguments& arguments) {
  Arguments unbounded{.list = arguments.list, .buffers = pristine(arguments.buffers), .seed = arguments.seed};
  std::vector<sim::Buffer>& buffers = unbounded.buffers;
  for (int i = 0; i < std::ssize(buffers); ++i) {
    const Argument& argument = arguments.list[arguments.position_of(i)];
    if (argument.assumed || argument.contents.empty()) buffers[i].fix_size(std::nullopt);
  }
  launch.computes = launch.records = false;
  launch.probes.clear();
  if (!run_trial(launch, {.checks = false}, buffers).outcome.completed) {
    // Choose the integers again: those that end the launch early may have seemed best, as they spare the short buffers.
    buffers = pristine(buffers);
    choose_assumed_integers(kernel, launch, unbounded);
    run_trial(launch, {.checks = false}, buffers);
  }
  std::vector<sim::Finding> findings;
  for (int i = 0; i < std::ssize(buffers); ++i) {
    const std::size_t position = arguments.position_of(i);
    const int64_t needed = buffers[i].size_bytes() / size_of(buffers[i].dtype());
    const int64_t count = arguments.buffers[i].known_count().value_or(needed);
    if (count >= needed || position >= harness.arguments.size()) continue;
    findings.push_back(
        {.kind = sim::FindingKind::OutOfBounds,
         .message = fmt::format("the harness gives {} {} elements, and the kernel needs {}; raise this count",
                                buffers[i].name(), count, needed),
         .locations = {harness.arguments[position].location}});
  }
  return findings;
}

}  // namespace ptosim::driver
