// From WHERE, and the options that are about it, to a query's filter and searches.
#pragma once

#include <optional>
#include <vector>

#include "sql/binder.h"

namespace winnow::sql {

// Call its functions in this order.
class SearchBinder {
 public:
  // `table` is null if there is no FROM. All must outlive it.
  SearchBinder(Binder& binder, const Selection& rows, const TableView* table, Query& query);

  // Tells the binder's scope which scores there are. While only describing, values may be missing.
  Result<void> Declare(bool only_describing);
  Result<void> BindWhere();
  // The order that its searches imply, if any.
  [[nodiscard]] std::optional<SortKey> Relevance() const;

  // Manticore's clients page by the total of a MATCH, even a blank one, under its own rankers.
  [[nodiscard]] bool IsPagedByTotal() const {
    return (match_ || blank_match_) && ranker_ != Ranker::kOkapi && knns_.empty();
  }

  // How the rest of the statement uses the rows.
  struct Use {
    bool counts = false;       // It counts or groups them, so LIMIT says nothing of how many.
    bool needs_all_k = false;  // It does more than take the nearest.
  };
  // Decides how many rows each search finds. Returns whether k was lowered to what the limit needs.
  Result<bool> ChooseSizes(Use use);

  static bool TakesOption(std::string_view name);

 private:
  struct Leg {
    const Node* call;
    std::string_view name;
    std::optional<std::uint64_t> k = {};
  };

  Result<void> BindOption(const Setting& option);
  Result<void> BindMatch();
  Result<void> BindFieldWeights(const Node& list);
  Result<void> BindFusion();

  Binder& binder_;
  const Selection& rows_;
  const TableView* table_;
  Query& query_;
  std::vector<const Node*> terms_;  // Those that AND joins, but for the searches.
  std::optional<Leg> match_;
  std::vector<Leg> knns_;
  std::string match_text_;
  std::optional<Leg> blank_match_;
  Ranker ranker_ = Ranker::kProximityBm25;
  bool any_word_will_do_ = false;
  bool allows_only_negations_ = false;
  std::optional<bool> fuzzy_;
  std::optional<std::uint64_t> fuzzy_edits_;
  std::optional<std::uint64_t> window_;
  const Node* field_weights_ = nullptr;
  const Node* fusion_weights_ = nullptr;
  const Setting* needs_fusion_ = nullptr;
  Fusion fusion_;
};

}  // namespace winnow::sql
