// The reply of a search: {hits: {hits, total, total_relation}, aggregations, took, timed_out}.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "doors/http/exchange.h"

namespace winnow::http {

// What stands between the snippets of a highlight. Unicode sets it aside for such uses.
inline constexpr std::string_view kSnippetSeparator = "\uFFFF";

// Where the parts of a hit are among a result's columns.
struct HitLayout {
  struct Named {
    std::string name;
    std::size_t column;
  };

  std::optional<std::size_t> id;
  std::optional<std::size_t> score;
  std::optional<std::size_t> distance;
  std::optional<std::size_t> hybrid_score;
  std::vector<Named> source;
  std::vector<Named> highlights;
};

// Of a further result set, whose first column is a bucket's key and whose last is its count.
struct BucketLayout {
  std::string name;
  bool is_keyed = false;  // The buckets are an object, and not an array.
};

class HitWriter final : public RowSink {
 public:
  using Arrange = std::function<HitLayout(const std::vector<ResultColumn>& columns)>;

  explicit HitWriter(Exchange& exchange);

  // Runs a SELECT, and writes the whole reply. A set that `buckets` lacks is named as its key is.
  Result<void> Run(Sql select, Arrange arrange, std::vector<BucketLayout> buckets,
                   std::string warning);
  void Run(std::shared_ptr<const Statement> select, Arrange arrange);
  // Within the object of aggregations, for those that are computed beforehand.
  [[nodiscard]] JsonWriter& aggregations() { return aggregations_; }

 private:
  void BeginSet(const std::vector<ResultColumn>& columns) override;
  Result<void> Add(const RowBatch& rows, std::size_t row) override;
  void EndSet() override;

  void AddHit(const RowBatch& rows, std::size_t row);
  Result<void> AskForTotal(const Effect& selected);
  void Finish(const Effect& meta);

  Exchange& exchange_;
  Arrange arrange_;
  HitLayout layout_;
  const std::vector<ResultColumn>* columns_ = nullptr;
  std::vector<BucketLayout> buckets_;
  std::size_t sets_ = 0;  // That have ended.
  std::uint64_t hits_ = 0;
  std::string warning_;
  // The total belongs with the hits, and is known only after the last set, so these are held back.
  JsonWriter aggregations_;
  Reservation held_;
};

}  // namespace winnow::http
