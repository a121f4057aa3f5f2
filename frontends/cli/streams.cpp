#include "frontends/cli/streams.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/request.hpp"

namespace ptosim::cli {

bool is_terminal(int descriptor) {
  const char* terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

traces::Colour colour_for(int descriptor, ColourChoice choice) {
  const char* refusal = std::getenv("NO_COLOR");
  const bool suits = is_terminal(descriptor) && (refusal == nullptr || *refusal == '\0');
  return choice == ColourChoice::Always || (choice == ColourChoice::Auto && suits) ? traces::Colour::On
                                                                                   : traces::Colour::Off;
}

std::string read_standard_input(int64_t max_bytes) {
  std::string text;
  std::array<char, 1 << 16> block{};
  while (std::ssize(text) <= max_bytes && std::feof(stdin) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), stdin));
    if (std::ferror(stdin) != 0)
      throw bad_input({std::string(driver::kStandardInputName)}, "cannot read it: {}", std::strerror(errno));
  }
  return text;
}

std::string read_whole_standard_input() {
  constexpr int64_t kMaxBytes = sim::info_of(&sim::Limits::file_bytes).ceiling;
  std::string text = read_standard_input(kMaxBytes);
  if (std::ssize(text) <= kMaxBytes) return text;
  throw bad_input({std::string(driver::kStandardInputName)}, "it is longer than {}; give a file",
                  sim::size_text(kMaxBytes));
}

void require_one_standard_input(std::span<const std::string> paths) {
  if (std::ranges::count(paths, driver::kStandardInput) > 1)
    throw std::invalid_argument("- stands for standard input, which can be read only once");
}

}  // namespace ptosim::cli
