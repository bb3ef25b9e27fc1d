// What a statement means, with every name and type resolved. It says nothing of how to run it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "expr/value.h"
#include "sql/postgres/types/type.h"

namespace winnow::pg {

struct Definition;    // tables/definition.h
struct Relation;      // Below.
struct Routine;       // functions/routine.h
struct VirtualTable;  // catalog/catalog.h

// Numbers a column. One place in a statement defines it: a Relation, a kLet, or a Modification.
// A Term that reads a slot which its relation's inputs do not yield is an outer reference: to the
// current row of a query around it, or of the left side of a lateral join.
using Slot = std::uint32_t;

// An expression. Array constructors, subscripts, modifiers, GREATEST and casts are all calls. Of
// a constant, a parameter or a slot, a cast that changes no held value only changes `type`.
struct Term {
  enum class Kind : std::uint8_t {
    kConstant,   // `value`, which is held as `type` says, or is NULL.
    kParameter,  // Number `slot`, from 0.
    kSlot,
    kAnd,     // Of two arguments or more, in three-valued logic.
    kOr,      // Likewise.
    kNot,     // Of one.
    kIsNull,  // Of one.
    // Pairs of condition and result, and then the result otherwise, which is always there. A row
    // must not meet the errors of an argument that it does not reach, here and in kCoalesce.
    kCase,
    kCoalesce,
    // `routine`, which returns no set. The arguments' types and `type` are its resolved types.
    kCall,
    // `routine`, which gives a boolean, of the first argument and each element of the second, an
    // array; the results are joined by OR for kAny and by AND for kAll. A NULL array gives NULL.
    // `x IN (a, b)` and `x IN (subquery)` come as kAny, and NOT IN as kAll or as kNot of kAny.
    kAny,
    kAll,
    kScalar,   // Slot `slot` of the one row of `query`: NULL if it has none, 21000 if it has two.
    kExists,   // Whether `query` has a row.
    kArrayOf,  // An array of slot `slot` of the rows of `query`, in order. It is never NULL.
    // The second argument, in which slot `slot` is the value of the first. It is for an operand
    // that is needed twice and is volatile or large; others are copied.
    kLet,
  };

  Kind kind = Kind::kConstant;
  SqlType type = {};  // Never unknown, once the statement is bound.
  Slot slot = 0;
  Value value = {};
  const Routine* routine = nullptr;
  std::vector<Term> arguments = {};
  std::shared_ptr<const Relation> query = {};
  static constexpr std::uint32_t kNowhere = ~std::uint32_t{0};
  std::uint32_t position = kNowhere;  // In the statement's text, for errors.
};

// Whether they are written alike. Subqueries are alike only if they are one object.
bool IsSameTerm(const Term& left, const Term& right);
// Whether it calls a volatile routine, not counting those in its subqueries.
bool IsVolatileTerm(const Term& term);

// Each of these makes a Relation from its inputs. "Yields" names the slots that its rows have. A
// plan yields many that nothing reads, and what only they need does not have to be computed.
namespace plan {

// No input. Yields `first` + i for each visible column i.
struct Scan {
  std::shared_ptr<const Definition> table;
  Slot first = 0;
  // Of the table that a Modification changes: the engine's key, as int8 or as text.
  std::optional<Slot> key = {};
  std::string alias = {};  // For EXPLAIN.
};

// No input. Yields `first` + i for each column i.
struct VirtualScan {
  const VirtualTable* table = nullptr;
  Slot first = 0;
};

// No input. Yields `slots`. A SELECT with no FROM reads one row of no slots.
struct Values {
  std::vector<Slot> slots = {};
  std::size_t rows = 1;
  std::vector<Term> cells = {};  // Row after row.
};

// One input. For each of its rows, in order, runs the calls side by side and gives as many rows as
// the longest of them; the others are padded with NULL. Yields the input's slots and its own.
// A set-returning function in FROM is this, over one row of no slots.
struct Expand {
  struct Call {
    Term call;  // A kCall whose routine returns a set. If strict, a NULL argument gives no rows.
    std::vector<Slot> slots = {};  // One for each column that it returns.
  };
  std::vector<Call> calls;
  std::optional<Slot> ordinality = {};  // An int8, from 1 for each row of the input.
};

// One input, whose slots it yields, in its order. Keeps the rows for which `condition` is true.
struct Filter {
  Term condition;
};

// One input. Yields its slots and these, in its order. No term reads a slot of the same Project.
struct Project {
  struct Column {
    Slot slot = 0;
    Term term;
  };
  std::vector<Column> columns;
};

// Two inputs, whose slots it yields: all NULL on a side that an outer join finds no match on.
struct Join {
  enum class Kind : std::uint8_t { kInner, kLeft, kRight, kFull };
  Kind kind = Kind::kInner;
  std::optional<Term> condition = {};  // None in a cross join.
  // The right input reads slots of the left, so it runs for each left row. Only inner or left.
  bool is_lateral = false;
};

struct SortKey {
  Slot slot = 0;  // Its type IsOrdered(), as does that of every key below.
  bool is_descending = false;
  bool nulls_first = false;

  friend bool operator==(const SortKey&, const SortKey&) = default;
};

// All the slots but `slot` are the input's.
struct AggregateCall {
  Slot slot = 0;                       // Of the result.
  const Routine* aggregate = nullptr;  // Its resolved types are those of the slots.
  std::vector<Slot> arguments = {};    // Cast already. None for count(*).
  std::optional<Slot> filter = {};     // Only rows in which this is true count.
  bool is_distinct = false;            // Equal arguments count once, and come in ascending order,
  std::vector<SortKey> order = {};     // unless this orders them.
};

// One input. Gives a row for each distinct value of `keys`, where NULL equals NULL, in any order;
// with no keys, exactly one row. Yields only `keys`, `carried` and the aggregates' results.
struct Group {
  std::vector<Slot> keys = {};
  std::vector<Slot> carried = {};  // The keys determine these, so any row of the group gives them.
  std::vector<AggregateCall> aggregates = {};
};

// One input, which is already sorted by `partition` and then by `order`. Yields its slots and the
// calls' results, in its order. Peers are rows of a partition that are equal in `order`.
struct Window {
  enum class Function : std::uint8_t { kRowNumber, kRank, kDenseRank, kLag, kLead, kAggregate };
  // The frame of an aggregate runs from the start of the partition to this.
  enum class FrameEnd : std::uint8_t { kLastPeer, kCurrentRow, kPartitionEnd };
  struct Call {
    Function function = Function::kRowNumber;
    // `slot` is the result of any function, an int8 for the first three. The `arguments` of kLag
    // and kLead are always three: the value, an int4 offset (NULL gives NULL; it may be negative),
    // and what to give outside the partition. An aggregate has no DISTINCT and no order.
    AggregateCall call = {};
    FrameEnd frame_end = FrameEnd::kLastPeer;
  };
  std::vector<Slot> partition = {};
  std::vector<Slot> order = {};
  std::vector<Call> calls = {};
};

// One input, whose slots it yields, in its order. Keeps the first row for each distinct value of
// `keys`, where NULL equals NULL. DISTINCT ON is this over a Sort, and UNION this over an Append.
struct Distinct {
  std::vector<Slot> keys;
};

// One input, whose slots it yields. A query that orders by distance is, from the top,
// [Project] Limit Sort Project [Filter] Scan: what the order does not need is computed last.
struct Sort {
  std::vector<SortKey> keys;
};

// One input, whose slots it yields, in its order. The terms are int8, and read no slot of the
// input. NULL is as none; a negative count is 2201W, and a negative offset 2201X.
struct Limit {
  std::optional<Term> count = {};
  std::optional<Term> offset = {};
};

// Yields only `slots`, which take their values from slots `sources[i]` of input i.
struct SetOperation {
  enum class Kind : std::uint8_t {
    kAppend,  // Two inputs or more, one after the other.
    // Two inputs. NULL equals NULL. A row that the left has m times and the right n times comes
    // min(m, n) times, or max(m - n, 0) times. Without ALL, the left input is a Distinct.
    kIntersect,
    kExcept,
    // Two inputs. The first fills the work table. Then, until that is empty, its rows are given
    // out, and the second input, which reads it, runs anew to make the next one. It may never end,
    // so it runs only as far as it is read.
    kRecursive,
    kRecursiveDistinct,  // Likewise, but a row that has been seen before is dropped at once.
  };
  Kind kind = Kind::kAppend;
  std::vector<Slot> slots = {};
  std::vector<std::vector<Slot>> sources = {};
  std::uint32_t work_table = 0;  // Of the recursive kinds: unique in the statement.
};

// No input. Yields `slots`: the columns of the work table of a recursive operation above it.
struct WorkTable {
  std::uint32_t work_table = 0;
  std::vector<Slot> slots = {};
};

using Step = std::variant<Values, Scan, VirtualScan, Expand, Filter, Project, Join, Group, Window,
                          Distinct, Sort, Limit, SetOperation, WorkTable>;

}  // namespace plan

// A subquery in FROM, or a use of a CTE, leaves no mark: the query around it reads its slots.
struct Relation {
  plan::Step step = {};
  std::vector<Relation> inputs = {};
};

// The whole terms of the relation's own step: not their arguments, nor those of its inputs.
void ForEachOwnTerm(const Relation& relation, const std::function<void(const Term&)>& visit);
// Each kSlot within, through inputs and subqueries.
void ForEachSlotTerm(const Term& term, const std::function<void(const Term&)>& visit);
void ForEachSlotTerm(const Relation& relation, const std::function<void(const Term&)>& visit);

// The depth of terms and relations together, through subqueries, is at most this.
inline constexpr std::size_t kPlanDepthMax = 400;

}  // namespace winnow::pg
