// A recursive descent over statements, and a Pratt parser for the expressions in them. It is used
// through ParseStatement().
#pragma once

#include "sql/common/limits.h"
#include "sql/number_list.h"
#include "sql/syntax.h"
#include "sql/token_reader.h"

namespace winnow::sql {

class Parser : public TokenReader {
 public:
  // `memory` may be null. It grows with the tree, and must outlive the parser.
  Parser(std::string_view text, std::size_t from, Reservation* memory)
      : TokenReader(text, from), memory_(memory) {}

  // Up to the semicolon or the end of the text.
  Body ParseBody();
  [[nodiscard]] std::size_t parameters() const { return parameters_; }

 private:
  // parse_expression.cc
  enum class Power : std::uint8_t;
  [[nodiscard]] Power PowerOfInfix() const;
  Node ParseExpression();
  Node ParseAbove(Power power);
  Node ParsePrefix();
  Node ParseInfix(Node left, Power power);
  Node ParsePredicate(Node left);
  void ParseInList(std::vector<Node>& arguments);
  Node ParsePath(Node value);
  Node ParsePrimary();
  Node ParseWord();
  Node ParseNumber(std::size_t begin, bool negative);
  Node ParseString(std::size_t begin);
  Node ParseParameter(std::size_t begin);
  Node ParseVariable();
  Node ParseParentheses();
  bool AcceptVectorMarker();
  std::size_t ReadNumberList();
  Node TakeNumberList(std::size_t end);
  Node ParseCall();
  Node ParseCast(std::size_t begin);
  Node ParseCase();
  Node ParseBraces();
  void Charge(std::size_t bytes);
  // A node that reaches from `begin` through the last token taken.
  Node Make(Node::Kind kind, std::size_t begin, Value value = {}, std::vector<Node> arguments = {});
  Node Make(Node::Kind kind, std::size_t begin, std::string_view name, Node argument);
  [[nodiscard]] std::size_t BeginOf(const Node& node) const { return start() + node.begin; }

  // parse_rows.cc
  Select ParseSelect();
  Select ParseExplain();
  std::string ParseAlias();
  SelectItem ParseItem();
  void ParseGroups(Select& select);
  Facet ParseFacet();
  void ParseClauses(Selection& rows);
  Page ParsePage(bool descends);
  std::vector<OrderItem> ParseOrder(bool descends);
  void RefuseLaterClauses();
  std::vector<Setting> ParseOptions();
  std::vector<Setting> ParseAssignments(std::string_view table);
  Body ParseInsert(IfKeyExists if_exists);
  void ParseValues(Insert& insert);
  Update ParseUpdate();
  Delete ParseDelete();
  std::string ParseTableName();

  // parse_definition.cc
  CreateTable ParseCreate();
  ColumnDeclaration ParseColumn();
  [[nodiscard]] bool AtProperty() const;
  Property ParseProperty();
  AlterTable ParseAlter();
  Alteration ParseAlteration();
  DropTable ParseDrop();
  TruncateTable ParseTruncate();
  void ExpectTable(std::string_view verb);

  // parse_admin.cc
  Body ParseAdministration();
  Begin ParseBegin();
  Body ParseEnd(bool commit);
  Savepoint ParseSavepoint(Savepoint::Action action);
  Set ParseSet();
  void ParseSetting(std::vector<Setting>& settings);
  void ParseTransactionModes(std::vector<Setting>& settings);
  Show ParseShow();
  void ParseShowSubject(Show& show);
  LockTables ParseLock();
  Kill ParseKill();
  Backup ParseBackup();
  CallKeywords ParseKeywords();

  // Calls parse() for each member of a list with commas, and gives the results.
  template <class Parse>
  auto ParseList(std::string_view what, const Parse& parse) {
    std::vector<decltype(parse())> items;
    do {
      CheckLimit(items.size() + 1, kItemsMax, what);
      items.push_back(parse());
    } while (Accept(","));
    return items;
  }

  Reservation* memory_;
  std::size_t bytes_ = 0;
  NumberList numbers_;
  std::size_t depth_ = 0;
  std::size_t nodes_ = 0;
  std::size_t parameters_ = 0;
};

}  // namespace winnow::sql
