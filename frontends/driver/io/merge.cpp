#include "frontends/driver/io/merge.hpp"

#include <algorithm>
#include <map>

#include "frontends/driver/io/files.hpp"
#include "frontends/driver/io/results.hpp"
#include "sim/support/text.hpp"
#include "traces/json.hpp"

namespace ptosim::driver {
namespace {

using Kernels = std::vector<MergedKernel>;

/// The shards of one corpus. A result that is not sharded counts as a corpus of one shard.
struct Corpus {
  std::string first_path;
  traces::Shard shape;
  std::map<int64_t, std::vector<Kernels>> shards;  // By shard index, the results of each file in that shard.

  bool lacks(const traces::Shard& shard) const {
    return shard.count == shape.count && shard.kernels == shape.kernels && shard.corpus == shape.corpus &&
           !shards.contains(shard.index);
  }
};

/// Returns a result's kernels, grouped by file. Their JSON is kept as written, with fields that this release does not
/// know.
std::vector<Kernels> files_in(const std::string& text, const SavedResult& saved) {
  std::vector<Kernels> files;
  auto summary = saved.kernels.begin();
  const traces::Json document = traces::Json::parse(text, nullptr, true, true);
  for (const traces::Json& kernel : document["kernels"]) {
    const auto status = isa::from_name<traces::Status>(kernel["status"].get<std::string>());
    if (!summary++->continues_file || files.empty()) files.emplace_back();
    files.back().push_back({status.value_or(traces::Status::Error), traces::to_text(kernel)});
  }
  return files;
}

void require_whole(const Corpus& corpus) {
  int64_t missing = 1;
  while (corpus.shards.contains(missing)) ++missing;
  if (missing > corpus.shape.count) return;
  throw bad_input({corpus.first_path},
                  "this is shard {}/{}, but shard {}/{} of the same kernels is missing; give each shard once, and run "
                  "them all on the same paths",
                  corpus.shape.index, corpus.shape.count, missing, corpus.shape.count);
}

}  // namespace

Kernels merge_results(const std::vector<ResultText>& results) {
  std::vector<Corpus> corpora;
  for (const ResultText& result : results) {
    const SavedResult saved = read_result(result.text, result.path);
    std::vector<Kernels> files = files_in(result.text, saved);
    const traces::Shard shard = saved.shard.value_or(traces::Shard{.kernels = std::ssize(files)});
    if (std::ssize(files) != shard.share()) {
      throw bad_input({result.path}, "this holds {}, but shard {}/{} of {} has {}",
                      sim::counted(std::ssize(files), "kernel"), shard.index, shard.count, shard.kernels,
                      shard.share());
    }
    const auto known = std::ranges::find_if(corpora, [&](const Corpus& corpus) { return corpus.lacks(shard); });
    Corpus& corpus = known != corpora.end() ? *known : corpora.emplace_back(Corpus{result.path, shard});
    corpus.shards[shard.index] = std::move(files);
  }
  Kernels merged;
  for (Corpus& corpus : corpora) {
    require_whole(corpus);
    for (int64_t i = 0; i < corpus.shape.kernels; ++i)
      std::ranges::move(corpus.shards[corpus.shape.index_for(i)][i / corpus.shape.count], std::back_inserter(merged));
  }
  return merged;
}

}  // namespace ptosim::driver
