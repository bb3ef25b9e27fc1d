#include <algorithm>

#include "base/ascii.h"
#include "doors/http/handlers.h"
#include "doors/http/search_plan.h"

namespace winnow::http {
namespace {

// From the rows of DESCRIBE.
TableColumns ColumnsDescribed(const Effect& description) {
  TableColumns columns;
  for (const std::vector<Value>& row : description.rows) {
    const std::string name(row[0].bytes());
    const auto is = [&](const char* flag) {
      return row[2].bytes().find(flag) != std::string::npos;
    };
    if (name == "id" || (is("indexed") && !is("stored") && !is("attribute"))) continue;
    columns.stored.push_back(name);
    if (is("indexed")) columns.fields.push_back(name);
  }
  return columns;
}

class SearchHandler final : public Handler {
 public:
  using Handler::Handler;

  Result<void> Start() override {
    WINNOW_ASSIGN(const Json request, document_.Parse(exchange_.request().body));
    WINNOW_ASSIGN(plan_, PlanSearch(request, nullptr));
    if (!plan_.needs_columns) return Summarize();
    return exchange_.Run(Sql("DESCRIBE " + plan_.table),
                         [this, request](const Effect& description) -> Result<void> {
                           const TableColumns columns = ColumnsDescribed(description);
                           WINNOW_ASSIGN(plan_, PlanSearch(request, &columns));
                           return Summarize();
                         });
  }

 private:
  // In a transaction, so that the hits are of the same snapshot.
  Result<void> Summarize() {
    if (plan_.summarize.empty()) return Search();
    const auto write = [this](const Effect& summary) {
      WriteSummaries(plan_.summaries, summary.rows[0], hits_.aggregations());
      return Search();
    };
    const auto select = [this, write](const Effect&) {
      return exchange_.Run(std::move(plan_.summarize), write);
    };
    return exchange_.Run(Sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"),
                         [this, select](const Effect&) {
                           return exchange_.Run(Sql("START TRANSACTION READ ONLY"), select);
                         });
  }

  Result<void> Search() {
    return hits_.Run(
        std::move(plan_.select), [this](const auto& columns) { return Arrange(columns); },
        std::move(plan_.buckets), std::move(plan_.warning));
  }

  HitLayout Arrange(const std::vector<ResultColumn>& columns) {
    HitLayout layout = std::move(plan_.layout);
    std::vector<HitLayout::Named> starred;
    for (std::size_t i = plan_.columns_before_star; i < columns.size(); ++i) {
      const std::string& name = columns[i].name;
      const auto hides = [&](const auto& other) { return SameWord(name, other.name); };
      if (name != "@knn_dist" && std::ranges::none_of(layout.source, hides)) {
        starred.push_back({name, i});
      }
    }
    layout.source.insert(layout.source.begin(), starred.begin(), starred.end());
    return layout;
  }

  JsonDocument document_{exchange_.memory()};
  SearchPlan plan_;
  HitWriter hits_{exchange_};
};

}  // namespace

std::unique_ptr<Handler> NewSearchHandler(Exchange& exchange) {
  return std::make_unique<SearchHandler>(exchange);
}

}  // namespace winnow::http
