#include "frontends/driver/merge.hpp"

#include <algorithm>
#include <map>

#include "frontends/driver/files.hpp"
#include "frontends/driver/results.hpp"
#include "traces/json.hpp"

namespace ptosim::driver {
namespace {

using Kernels = std::vector<MergedKernel>;

/// The shards of one corpus. A result without shards is the only one of its own.
struct Corpus {
  std::string first_path;
  traces::Shard shape;
  std::map<int64_t, Kernels> shards;

  bool lacks(const traces::Shard& shard) const {
    return shard.count == shape.count && shard.kernels == shape.kernels && shard.corpus == shape.corpus &&
           !shards.contains(shard.index);
  }
};

/// As they are written, with the fields that this release does not know.
Kernels kernels_in(const std::string& text) {
  Kernels kernels;
  const traces::Json document = traces::Json::parse(text, nullptr, true, true);
  for (const traces::Json& kernel : document["kernels"]) {
    const auto status = isa::from_name<traces::Status>(kernel["status"].get<std::string>());
    kernels.push_back({status.value_or(traces::Status::Error), traces::to_text(kernel)});
  }
  return kernels;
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
    const traces::Shard shard = saved.shard.value_or(traces::Shard{.kernels = std::ssize(saved.kernels)});
    if (std::ssize(saved.kernels) != shard.share()) {
      throw bad_input({result.path}, "this holds {}, but shard {}/{} of {} has {}",
                      traces::counted(std::ssize(saved.kernels), "kernel"), shard.index, shard.count, shard.kernels,
                      shard.share());
    }
    const auto known = std::ranges::find_if(corpora, [&](const Corpus& corpus) { return corpus.lacks(shard); });
    Corpus& corpus = known != corpora.end() ? *known : corpora.emplace_back(Corpus{result.path, shard});
    corpus.shards[shard.index] = kernels_in(result.text);
  }
  Kernels merged;
  for (Corpus& corpus : corpora) {
    require_whole(corpus);
    for (int64_t i = 0; i < corpus.shape.kernels; ++i)
      merged.push_back(std::move(corpus.shards[corpus.shape.index_for(i)][i / corpus.shape.count]));
  }
  return merged;
}

}  // namespace ptosim::driver
