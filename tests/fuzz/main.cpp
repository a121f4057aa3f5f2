// ptosim_fuzz --target=NAME FILE...: replays inputs. With libFuzzer, it takes its options and folders too.
#include <algorithm>
#include <iostream>

#include "frontends/support/process.hpp"
#include "tests/fuzz/edits.hpp"
#include "tests/fuzz/targets.hpp"

namespace {

const ptosim::fuzz::Target* target = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (const ptosim::fuzz::Target& each : ptosim::fuzz::targets()) {
    if (std::count(*argv, *argv + *argc, std::string("--target=").append(each.name)) > 0) target = &each;
  }
  if (target != nullptr) return 0;
  std::cerr << "give one of";
  for (const ptosim::fuzz::Target& each : ptosim::fuzz::targets()) std::cerr << " --target=" << each.name;
  std::cerr << '\n';
  std::exit(2);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  target->try_input({data, size});
  return 0;
}

#ifdef PTOSIM_LIBFUZZER
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size, unsigned seed) {
  std::minstd_rand random(seed);
  if (std::uniform_real_distribution()(random) < target->share_of_byte_edits)
    return LLVMFuzzerMutate(data, size, max_size);
  return ptosim::fuzz::edited({data, size}, random).copy(data, max_size);
}
#else
int main(int argc, char** argv) {
  LLVMFuzzerInitialize(&argc, &argv);
  int replayed = 0;
  for (const std::string_view argument : std::span(argv + 1, argc - 1)) {
    if (argument.starts_with('-')) continue;
    std::cerr << argument << '\n';
    if (!std::filesystem::is_regular_file(argument)) return 2;
    const std::string bytes = ptosim::contents_of(argument);
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
    ++replayed;
  }
  return replayed > 0 ? 0 : 2;
}
#endif
// NOLINTEND(readability-identifier-naming)
