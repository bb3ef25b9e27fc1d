#pragma once

#include <memory>
#include <span>
#include <vector>

#include "query/row_source.h"

namespace winnow {

// The rows that a query keeps by its filter, keys, text and searches, and the means to read them.
// One thread at a time may use it.
class Selection {
 public:
  // The table and the query must outlive it, and it must outlive what it makes.
  static Result<std::unique_ptr<Selection>> Open(const TableView& table, const Query& query,
                                                 const QueryContext& context);
  virtual ~Selection() = default;

  // Whether KNN, a fusion or a condition on a score picks the rows. If not, they are just those of
  // matcher().
  [[nodiscard]] virtual bool is_searched() const = 0;
  // Whether they are all the live rows.
  [[nodiscard]] virtual bool keeps_all() const = 0;
  // The same rows for another thread, with a profile of its own. Not if is_searched().
  [[nodiscard]] virtual std::unique_ptr<Selection> Fork() const = 0;

  virtual Matcher& matcher() = 0;
  // It gives every input of a row that query.h describes.
  virtual RowInputs& inputs() = 0;
  virtual QueryProfile& profile() = 0;
  // The words of the text clause.
  [[nodiscard]] virtual std::vector<KeywordCount> keywords() const = 0;

  // Only one of these may be called, and once.
  virtual std::unique_ptr<RowSource> Unordered() = 0;
  // At least the first `needed`, under an order as in Query.
  virtual std::unique_ptr<RowSource> Ordered(std::span<const SortKey> order,
                                             std::uint64_t needed) = 0;
};

}  // namespace winnow
