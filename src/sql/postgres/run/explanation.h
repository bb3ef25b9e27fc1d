// The text of EXPLAIN.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "sql/postgres/bind/bind.h"

namespace winnow::pg::run {

struct Explanation {
  std::string title;
  std::vector<std::string> details = {};
  std::vector<Explanation> inputs = {};
  std::uint64_t rows = 0;  // That the operator has given.
};

class Explainer {
 public:
  // Both must outlive it.
  Explainer(const Bound& bound, const Environment& environment, bool analyzes);

  [[nodiscard]] bool analyzes() const { return analyzes_; }

  // For people, and cut short if they are long.
  [[nodiscard]] std::string Print(std::span<const Term* const> conditions) const;
  [[nodiscard]] std::string Print(std::span<const plan::SortKey> order) const;
  [[nodiscard]] std::string Print(std::span<const Slot> slots) const;

  // Of a subquery that has run once, before the rest.
  void AddSubquery(Explanation subquery) { subqueries_.push_back(std::move(subquery)); }
  [[nodiscard]] std::vector<std::string> Lines(Explanation root) const;

 private:
  void Learn(const Relation& relation);
  void LearnSubqueries(const Term& term);
  void Append(const Term& term, std::string& out) const;
  void AppendSlot(Slot slot, std::string& out) const;
  void AppendCall(const Term& call, std::string& out) const;
  void AppendList(std::span<const Term> terms, std::string_view separator, std::string& out) const;
  void AddLines(const Explanation& node, std::size_t indent, std::vector<std::string>& lines) const;

  const Environment& environment_;
  bool analyzes_;
  bool names_tables_ = false;
  std::map<Slot, std::pair<std::string, std::string>> names_;  // Of its table, and its own.
  std::map<Slot, const Term*> terms_;
  std::vector<Explanation> subqueries_;
};

}  // namespace winnow::pg::run
