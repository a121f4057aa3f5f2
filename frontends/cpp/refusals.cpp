#include "frontends/cpp/refusals.hpp"

#include <elf.h>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>

#include "frontends/cpp/intrinsics/sketches.hpp"

namespace ptosim::cpp {
namespace {

template <typename Record>
Record record_at(std::string_view bytes, std::size_t offset) {
  Record record{};
  bytes.copy(reinterpret_cast<char*>(&record), sizeof record, offset);
  return record;
}

std::vector<abi::Sketch> sketches_in(std::string_view library) {
  const auto file = record_at<Elf64_Ehdr>(library, 0);
  const auto section_at = [&](std::size_t i) {
    return record_at<Elf64_Shdr>(library, file.e_shoff + i * sizeof(Elf64_Shdr));
  };
  const std::string_view names = library.substr(section_at(file.e_shstrndx).sh_offset);
  std::vector<abi::Sketch> sketches;
  for (std::size_t i = 0; i < file.e_shnum; ++i) {
    const Elf64_Shdr section = section_at(i);
    if (!names.substr(section.sh_name).starts_with(".ptosim_sketches")) continue;
    for (std::size_t at = 0; at < section.sh_size; at += sizeof(abi::Sketch))
      sketches.push_back(record_at<abi::Sketch>(library, section.sh_offset + at));
  }
  return sketches;
}

}  // namespace

void refuse_bad_calls(Toolchain& toolchain, std::string text, std::string_view built) {
  const std::vector<Refusal> refusals = refusals_of(sketches_in(built), toolchain.arch());
  if (refusals.empty()) return;
  // Only the compiler knows the lines of the calls, so it is made to refuse them too.
  std::string assertions;
  for (const Refusal& refusal : refusals)
    assertions += fmt::format("static_assert(Digest != {}U, {}); ", refusal.digest, cpp::quoted(refusal.message));
  boost::replace_all(text, "using ptosim_refusals = void;", assertions);
  boost::replace_all(text, "static_assert(sizeof(ptosim_sketch))",
                     "static_assert(sizeof(ptosim::abi::Refusals<ptosim::abi::digest_of(ptosim_sketch, sizeof "
                     "ptosim_sketch / sizeof *ptosim_sketch)>))");
  sim::Finding finding{.message = refusals.front().message, .locations = {{toolchain.source(), 1, 1}}};
  try {
    toolchain.build_for_device({text}, false);
  } catch (const sim::Error& error) {
    const sim::Finding& said = error.finding();
    const auto named =
        std::ranges::find_if(refusals, [&](const Refusal& each) { return said.message.ends_with(each.message); });
    if (named == refusals.end()) throw;
    finding.message = named->message;
    finding.locations = said.locations;
    finding.notes = said.notes;
  }
  finding.notes.insert(
      finding.notes.begin(),
      {finding.locations.front(),
       "pto-isa does not compile this call, whether or not it runs; for a version that does, give --pto-isa"});
  throw sim::Error(std::move(finding));
}

}  // namespace ptosim::cpp
