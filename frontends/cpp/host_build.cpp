#include "frontends/cpp/host_build.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/cpp/source/rewrite.hpp"
#include "ptosim/entry.hpp"

namespace ptosim::cpp {
namespace {

using isa::CoreKind;

bool has_device_code(const Tokens& tokens) {
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is_any_of({"__global__", "<<<", "AICORE", "__aicore__"})) return true;
    if (tokens[i] == "aicore" && tokens[i - 1] == "[" && !tokens[i - 2].is_word()) return true;
  }
  return false;
}

std::string binary_description(const std::string& source, isa::Arch arch) {
  return fmt::format(R"(
extern "C" __attribute__((visibility("hidden"))) const char ptosim_binary_begin0[], ptosim_binary_end0[], ptosim_binary_begin1[], ptosim_binary_end1[];
static const ptosim::abi::Binary* ptosim_own_binary() {{
  static const ptosim::abi::Binary binary{{{0}, {1}, {{ptosim_binary_begin0, ptosim_binary_begin1}}, {{ptosim_binary_end0, ptosim_binary_end1}}}};
  return &binary;
}}
__attribute__((constructor)) static void ptosim_announce() {{ ptosim::abi::announce(*ptosim_own_binary()); }}
)",
                     cpp::quoted(source), index_of(arch));
}

std::string compile_with(Toolchain& toolchain, const HostBuild& build) {
  const std::string& source = toolchain.source();
  // Host code may have its own `half`, so it gets the device's names only if it needs them. Those then come before the
  // source's first line, as the vendor's compiler has them.
  std::unique_ptr<Tokens> tokens = std::move(toolchain.preprocess({std::nullopt}, false).front());
  if (has_device_code(*tokens)) tokens = std::move(toolchain.preprocess({std::nullopt}, true).front());
  const Declarations declarations(*tokens);
  std::optional<DeviceSource> device;
  CoreKinds all_kinds;
  std::string text = rewrite_for_host(*tokens, declarations, [&](const Declaration& global) {
    if (!device) device.emplace(toolchain);
    const std::string name = global.scope + std::string((*tokens)[global.name].text);
    const CoreKinds kinds = device->kinds_of(name, build.kinds);
    all_kinds = all_kinds | kinds;
    return (kinds.contains(CoreKind::Cube) ? 1 : 0) | (kinds.contains(CoreKind::Vector) ? 2 : 0) |
           (!build.kinds && device->is_guessed_mixed(name) ? abi::kIsGuessedMixed : 0);
  });
  text = toolchain.complete(std::move(text), *tokens, false);
  if (!device) return toolchain.build_for_host(std::move(text), {}, build.compile_flags);
  // The declaration goes after the first line, which is the marker that names the source.
  text.insert(text.find('\n') + 1,
              "namespace ptosim::abi { struct Binary; } static const ptosim::abi::Binary* ptosim_own_binary();\n");
  const std::array<std::string, 2> binaries = device->build(all_kinds);
  return toolchain.build_for_host(text + binary_description(source, build.options.arch),
                                  {binaries.begin(), binaries.end()}, build.compile_flags);
}

}  // namespace

std::string compile_for_host(const std::string& source, const HostBuild& build) {
  Toolchain toolchain(source, build.options);
  std::string object;
  toolchain.with_clang_in_reserve([&](bool /*is_second_try*/) { object = compile_with(toolchain, build); });
  return object;
}

std::vector<std::string> host_link_flags() {
  return {library_dir() / "libptosim_host.so", "-Xlinker", "-rpath", "-Xlinker", library_dir(), "-rdynamic"};
}

}  // namespace ptosim::cpp
