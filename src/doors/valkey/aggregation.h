#pragma once

#include "doors/valkey/documents.h"
#include "doors/valkey/search_plan.h"

namespace winnow::valkey {

// FT.AGGREGATE's steps. As many as one Query can hold are folded into it. Before one that it
// cannot, that query is run, and its rows become the table of the next.
class Aggregation {
 public:
  // All that is passed by reference must outlive it.
  Aggregation(Call& call, const keyspace::Index& index, const QueryOptions& options, TableView rows)
      : call_(call), index_(index), options_(options), rows_(std::move(rows)) {}

  // These come first, in this order. `steps` is the text of all the steps, which tells which
  // properties they may use.
  Result<void> Start(SearchPlan plan, bool adds_scores);
  void LoadAll() { loads_all_ = true; }
  void Load(std::string_view source, std::string_view name);
  Result<void> EndLoading(std::string_view steps);

  // Each takes what follows its keyword.
  Result<void> Apply(Arguments& rest);
  Result<void> Filter(Arguments& rest);
  Result<void> GroupBy(Arguments& rest);
  Result<void> SortBy(Arguments& rest);
  Result<void> Limit(Arguments& rest);

  Result<void> Send();

 private:
  struct Property {
    std::string name;
    Expression value = {};
    bool is_shown = true;
    bool is_list = false;
    std::optional<std::string> source = {};  // In the key itself, while that is still to be read.
  };
  using VisitRow = std::function<Result<void>(Row& row, FoundDocument& document)>;

  void Define(Property property);
  Result<Expression> Find(std::string_view name);
  Result<Expression> Parse(std::string_view text);
  Result<void> TakeReducer(Arguments& rest, Grouping& grouping, std::vector<Property>& results);
  [[nodiscard]] bool is_cut() const { return query_.limit.has_value(); }

  // A row has a value for each property, which is NULL if it has a source, and then the key.
  Result<void> Run(bool reads_keys, const VisitRow& visit);
  // It also reads the properties whose names `steps` has.
  Result<void> Materialize(std::string_view steps = {});

  Call& call_;
  const keyspace::Index& index_;
  const QueryOptions& options_;
  TableView rows_;
  Query query_;
  std::optional<std::uint64_t> sort_max_;  // A SORTBY's, which a LIMIT after it replaces.
  std::vector<Property> properties_;
  std::optional<Expression> key_;  // The name of the row's key, until rows are grouped.
  bool loads_all_ = false;
};

}  // namespace winnow::valkey
