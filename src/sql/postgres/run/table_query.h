#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "query/cursor.h"
#include "sql/postgres/run/lowering.h"
#include "sql/postgres/run/planner.h"
#include "sql/postgres/tables/definition.h"

namespace winnow::pg::run {

// Makes the engine's queries for a request to one table. Only a query with a grouping runs on
// several threads, so any other may call stable routines too.
class TableQuery final : public Lowerer {
 public:
  static Result<std::unique_ptr<TableQuery>> Of(const SharedScope& scope, const plan::Scan& scan,
                                                Request request);
  TableQuery(const SharedScope& scope, const plan::Scan& scan, Request request);

  using Lowerer::scope;
  [[nodiscard]] const Definition& table() const { return *scan_.table; }
  [[nodiscard]] const TableView& view() const { return widened_ ? *widened_ : view_; }
  [[nodiscard]] Request& request() { return request_; }
  [[nodiscard]] const Request& request() const { return request_; }

  // The request's conditions, and `more`.
  Result<Query> Filtered(std::vector<Expression> more = {});
  // Likewise, with its order and its slots.
  Result<Query> Selected(std::vector<Expression> more = {});
  Result<void> AddOrder(Query& query);
  Result<std::unique_ptr<Cursor>> Open(Query query) const;

  // Adds to view() a column with the vectors of that dimension at `place`, and gives its place.
  // Nothing if a row with any other vector may pass the conditions. Call it at most once.
  Result<std::optional<std::size_t>> AddDimensionColumn(std::size_t place, std::size_t dimension);
  // Whether that has been refused.
  [[nodiscard]] bool has_stray_vectors() const { return has_stray_vectors_; }

  // From now on, `value` stands for the calls that are like `call`. With none, they are only noted.
  void Substitute(const Term& call, std::optional<Expression> value);
  [[nodiscard]] bool HasMet(const Term& call) const;
  void ForgetSubstitutes() { substitutes_.clear(); }

  // Whether it depends on the row.
  [[nodiscard]] bool Reads(const Term& term) const;
  // The visible column that it is, if any.
  [[nodiscard]] std::optional<std::size_t> ColumnOf(const Term& term) const;
  // Whether `hidden` holds the value of `term` for each row that passes the conditions.
  Result<bool> Holds(const HiddenColumn& hidden, const Term& term) const;
  [[nodiscard]] const IndexDefinition* IndexAt(std::size_t place) const;

  // For EXPLAIN. Count() adds the work of a cursor that will do no more.
  void Count(const Cursor& cursor);
  [[nodiscard]] std::string TitleOf(std::string_view way, const IndexDefinition* index) const;
  // `details` come first. `cursor` may be null.
  [[nodiscard]] Explanation Describe(const Explainer& explainer, std::string title,
                                     std::vector<std::string> details, const Cursor* cursor) const;
  // Of a query that is no search for the nearest rows.
  [[nodiscard]] std::string ScanTitle() const;

 private:
  struct Substitution {
    const Term* call;
    std::optional<Expression> value;
    bool was_met = false;
  };
  struct TextSearch {
    TextQuery query;
    std::size_t place;
    const Term* condition;
    const Term* document;
    const Term* words;
    bool is_exact;
  };
  struct Work {
    std::uint64_t rows_examined = 0;
    std::uint64_t postings = 0;
    SearchWork search;

    void Add(const Cursor& cursor);
  };

  std::optional<Expression> InputOf(Slot slot, SqlType type) override;
  std::optional<Expression> KnownValueOf(const Term& call) override;
  [[nodiscard]] bool ReadsStoredColumns() const override { return true; }
  Result<void> FindTextSearch(const Term& condition);
  Result<bool> MayMatchStrays(const Column& column, std::size_t dimension);
  [[nodiscard]] bool IsRank(const Term& term) const;

  SharedScope owner_;
  const plan::Scan& scan_;
  const TableView& view_;
  std::optional<TableView> widened_;  // With a dimension column.
  bool has_stray_vectors_ = false;
  Request request_;
  std::vector<Substitution> substitutes_;
  std::optional<TextSearch> text_;
  bool looks_up_keys_ = false;
  Work work_;
};

}  // namespace winnow::pg::run
