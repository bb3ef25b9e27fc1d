// The rules that the parser's files share. Each reads what it names, or leaves an error in `in`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sql/postgres/syntax/token_stream.h"
#include "sql/postgres/syntax/tree.h"

namespace winnow::pg::grammar {

using Source = std::shared_ptr<const std::string>;

// names.cc

std::string ReadName(TokenStream& in);
Identifier ReadIdentifier(TokenStream& in);
QualifiedName ReadQualifiedName(TokenStream& in);
// It may have ONLY before it, or a star after it.
QualifiedName ReadTableName(TokenStream& in);
// In brackets, or none.
std::vector<std::string> ReadOptionalNames(TokenStream& in);
// A word, a number with its sign, or a string.
std::string ReadSimpleValue(TokenStream& in);
// (name value, ...)
std::vector<OptionSyntax> ReadOptions(TokenStream& in);
// (name = value, ...)
std::vector<OptionSyntax> ReadStorageOptions(TokenStream& in);
TypeName ReadTypeName(TokenStream& in);
// Whether a type in SQL's own spelling is next, and not a column of the same name.
bool SeesSqlTypeOfLiteral(TokenStream& in);

// expressions.cc

Node ReadExpression(TokenStream& in);
// Without AND, OR, IS, IN, LIKE, COLLATE and their like, which may follow it with another meaning.
Node ReadRestrictedExpression(TokenStream& in);
std::optional<Node> ReadOptionalExpression(TokenStream& in, std::string_view keyword);

// A node that starts at `begin`.
Node StartNode(NodeKind kind, std::uint32_t begin, std::string text = {});
// Gives it more children, and ends it with the last token taken.
template <class... Children>
Node EndNode(TokenStream& in, Node node, Children... children) {
  node.children.reserve(node.children.size() + sizeof...(children));
  (node.children.push_back(std::move(children)), ...);
  in.Charge(sizeof...(children) * sizeof(Node));
  std::size_t below = node.query == nullptr ? 0 : node.query->height;
  for (const Node& child : node.children) below = std::max<std::size_t>(below, child.height);
  node.height = std::max(node.height, static_cast<std::uint16_t>(below + 1));
  in.NoteHeight(node.height);
  node.end = in.taken_end();
  return node;
}
Node StartBuiltInCall(std::string name, std::uint32_t begin);
Node EndCast(TokenStream& in, Node operand, TypeName type, std::uint32_t begin);

// operands.cc

// An expression with no operator outside brackets.
Node ReadOperand(TokenStream& in);
// A query or a list, in brackets.
struct Enclosed {
  std::shared_ptr<const Select> query = {};
  std::vector<Node> values = {};
};
Enclosed ReadEnclosed(TokenStream& in);

// calls.cc

// The brackets and clauses of `call`, whose name has been read.
Node ReadCall(TokenStream& in, Node call);
// One that a keyword starts, such as CAST, EXTRACT or CURRENT_DATE, if that is next.
std::optional<Node> ReadSpecialCall(TokenStream& in);
WindowSyntax ReadWindow(TokenStream& in);
// These two read nothing unless their keywords are next.
std::vector<SortItem> ReadOrderBy(TokenStream& in);
void ReadDirection(TokenStream& in, bool& is_descending, bool& nulls_first);

// queries.cc

bool SeesQuery(TokenStream& in, std::size_t ahead = 0);
Select ReadQuery(TokenStream& in);
Select ReadQueryAfter(TokenStream& in, With with, std::uint32_t begin);
With ReadWith(TokenStream& in);
// Whether what is next would go on with a query that has just been read in brackets.
bool SeesRestOfQuery(TokenStream& in);
std::shared_ptr<const Select> ReadRestOfQuery(TokenStream& in, std::shared_ptr<const Select> first);
std::vector<SelectItem> ReadSelectItems(TokenStream& in);
// SELECT of the columns, or of * if there are none.
Select SelectFromTable(const QualifiedName& table, const std::vector<Identifier>& columns);

// from_items.cc

std::vector<FromItem> ReadFromItems(TokenStream& in);

// modifications.cc

// SELECT and its like, INSERT, UPDATE or DELETE.
Statement::Body ReadQueryOrModification(TokenStream& in);
CopyStatement ReadCopy(TokenStream& in, const Source& source);

// table_elements.cc

bool SeesTableConstraint(TokenStream& in);
ConstraintSyntax ReadTableConstraint(TokenStream& in);
ColumnSyntax ReadColumn(TokenStream& in, std::vector<ConstraintSyntax>& constraints);
IndexElement ReadIndexElement(TokenStream& in);
// Whether they are distinct.
bool ReadNullsDistinct(TokenStream& in);

// definitions.cc and alterations.cc. Each starts after its statement's first word.

Statement::Body ReadCreate(TokenStream& in, const Source& source);
DropObjects ReadDrop(TokenStream& in);
TruncateTables ReadTruncate(TokenStream& in);
CommentOn ReadComment(TokenStream& in);
Reindex ReadReindex(TokenStream& in);
Vacuum ReadVacuum(TokenStream& in, bool is_analyze_only);
Statement::Body ReadAlter(TokenStream& in);
// Whether it is CASCADE.
bool ReadDropBehavior(TokenStream& in);
// 0A000 for `verb` and the kind of object that is next, or a syntax error if there is no such kind.
void RefuseObject(TokenStream& in, std::string_view verb);

// session_statements.cc

// One that concerns the transaction, settings, cursors or prepared statements, if that is next.
std::optional<Statement::Body> ReadSessionStatement(TokenStream& in, const Source& source);

// statements.cc

std::shared_ptr<const Statement> ReadStatement(TokenStream& in, const Source& source);
// Of what was read from `begin` on. Its parameters count for the statement around it too.
std::shared_ptr<const Statement> EndStatement(TokenStream& in, Statement::Body body,
                                              const Source& source, std::uint32_t begin);
std::shared_ptr<const Statement> ReadQueryStatement(TokenStream& in, const Source& source);

}  // namespace winnow::pg::grammar
