#include "fuzz/sandbox.h"

#include "base/text.h"
#include "check/check.h"
#include "doors/http/door.h"
#include "doors/mysql/door.h"
#include "doors/postgres/door.h"
#include "doors/valkey/door.h"
#include "fuzz/framing.h"
#include "store/keeper_access.h"
#include "support/check.h"

namespace winnow::fuzz {
namespace {

constexpr std::size_t kMemoryBytes = std::size_t{256} << 20;
constexpr std::size_t kReplyBytesMax = std::size_t{4} << 20;

// The part that net/connection.h plays in a server.
class LocalPeer final : public Peer {
 public:
  LocalPeer(Executor& tasks, Nearness nearness) : tasks_(tasks), nearness_(nearness) {}

  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] Nearness nearness() const override { return nearness_; }
  TaskQueue& loop() override { return tasks_; }
  void StepAside() override {}
  void Admit() override {}
  void Resume() override {
    const std::scoped_lock lock(mutex_);
    ++resumptions_;
    resumed_.notify_one();
  }
  void Disconnect(const Error* /*why*/) override { has_gone_ = true; }

  std::string Converse(Door& door, std::string_view bytes, std::size_t piece, Duration patience) {
    const std::unique_ptr<Conversation> conversation = door.Open(*this);
    const std::unique_ptr<TaskScope, void (*)(TaskScope*)> closer(
        &scope_, [](TaskScope* scope) { scope->Close(); });
    InterruptAfter(patience, *conversation);
    std::string replies;
    while (!has_gone_ && replies.size() < kReplyBytesMax) {
      Turn turn(input_, output_);
      const Step step = conversation->Advance(turn);
      replies += std::exchange(output_, {});
      if (step == Step::kClose || (step == Step::kRead && bytes.empty())) break;
      if (step == Step::kWait) AwaitResumption();
      if (step != Step::kRead && step != Step::kPoll) continue;
      const std::span<char> room = input_.Room();
      const std::size_t count = bytes.copy(room.data(), std::min(room.size(), piece));
      input_.Filled(count);
      bytes.remove_prefix(count);
    }
    return replies;
  }

 private:
  void InterruptAfter(Duration delay, Conversation& conversation) {
    tasks_.PostAfter(delay, scope_.Guard([this, &conversation] {
      has_gone_ = true;
      conversation.Interrupt();
      InterruptAfter(std::chrono::milliseconds(50), conversation);
    }));
  }

  void AwaitResumption() {
    std::unique_lock lock(mutex_);
    resumed_.wait(lock, [this] { return resumptions_ > 0; });
    --resumptions_;
  }

  Executor& tasks_;
  const Nearness nearness_;
  const std::string name_ = "127.0.0.1:1";
  InputBuffer input_;
  std::string output_;
  std::atomic<bool> has_gone_ = false;
  TaskScope scope_;
  std::mutex mutex_;
  std::condition_variable resumed_;
  int resumptions_ = 0;
};

std::string ManticoreRows(std::string_view table, int first, int last) {
  constexpr std::array kWords = {"wheat", "chaff", "sieves", "the", "flail", "IT-500", "café"};
  std::string sql = fmt::format("INSERT INTO {} VALUES ", table);
  for (int id = first; id <= last; ++id) {
    const auto word = [&](int step) { return kWords.at((id * step + id / 7) % kWords.size()); };
    sql += fmt::format(
        R"(({0}, '{1} {2}', '{2} {3} and {1} w{0}', {4}, {0}.5, '{1}', '{{"a":[{4},"x"],"b":{{"c":{0}}}}}',)"
        " ({4}, 9), ({0}, {4}, 1)){5}",
        id, word(1), word(2), word(3), id % 5, id < last ? "," : ";");
  }
  return sql;
}

std::string ManticoreTables() {
  std::string sql;
  for (const auto& [table, engine] : {std::pair("t", "columnar"), std::pair("r", "rowwise")}) {
    sql += fmt::format(
        "CREATE TABLE {} (title text, body text, n bigint, x double, k string, j json, m multi,"
        " v float_vector knn_type='hnsw' knn_dims='3') engine='{}' morphology='stem_en'"
        " stopwords='en' min_infix_len='2';",
        table, engine);
    sql += ManticoreRows(table, 1, 40);
    sql += fmt::format(
        "OPTIMIZE TABLE {0} OPTION sync=1; DELETE FROM {0} WHERE id = 7;"
        "UPDATE {0} SET n = NULL, k = 'new' WHERE id = 8; FLUSH RAMCHUNK {0};",
        table);
  }
  return sql + ManticoreRows("t", 41, 44);
}

constexpr std::string_view kPostgresTables = R"(
  CREATE TABLE a (id int PRIMARY KEY, g int, s varchar(10) UNIQUE, x float8, j jsonb, v vector(3));
  CREATE TABLE b (id bigint REFERENCES a, g int, t text, at timestamptz DEFAULT '2026-01-02');
  CREATE INDEX ON a USING hnsw (v vector_l2_ops);
  CREATE INDEX ON b USING gin (to_tsvector('english', t));
  INSERT INTO a VALUES (1, 1, 'one', 1.5, '{"a": [1, 2]}', '[1,2,3]'), (2, 1, 'two', NULL, '7', NULL),
    (3, NULL, NULL, -2, NULL, '[0,0,1]');
  INSERT INTO b VALUES (1, 1, 'wheat and chaff'), (1, 2, 'only chaff'), (3, NULL, NULL);)";

constexpr std::string_view kValkeyKeys =
    "FT.CREATE i PREFIX 1 h: SCHEMA t TEXT u TEXT n NUMERIC g TAG"
    " v VECTOR HNSW 6 TYPE FLOAT32 DIM 2 DISTANCE_METRIC L2\r\n"
    "FT.CREATE d ON JSON PREFIX 1 j: SCHEMA $.t AS t TEXT $.a[0] AS n NUMERIC $.g[*] AS g TAG\r\n"
    "HSET h:1 t 'wheat and chaff' u sieves n 1 g a,b v AAAAAAAA\r\n"
    "HSET h:2 t 'only chaff' n 2.5 g b v AAABBAAA\r\n"
    R"(JSON.SET j:1 $ '{"t":"wheat","a":[1,2,{"b":null}],"g":["a","b"],"o":{"p":true}}')"
    "\r\nSET s 10\r\n";

}  // namespace

// Made anew for each connection, so that no setting outlives it.
struct Sandbox::Doors {
  Doors(Store& opened, const std::string& folder)
      : users(folder, [](std::string_view) {}), store(opened), engine(store, options) {}

  Door& Open(Protocol protocol) {
    const std::size_t bytes = options.request_bytes_max;
    const Runtime& runtime = store.runtime();
    const auto none = [] { return 0; };
    switch (protocol) {
      case Protocol::kMysql:
        door = std::make_unique<mysql::MysqlDoor>(engine, users, options, runtime.memory,
                                                  runtime.clock);
        break;
      case Protocol::kPostgres:
        door = std::make_unique<postgres::PostgresDoor>(engine, users, bytes, runtime.memory);
        break;
      case Protocol::kHttp:
        door = std::make_unique<http::HttpDoor>(http::Site{engine, users, {}, none, none}, bytes,
                                                runtime.memory, runtime.clock);
        break;
      case Protocol::kValkey:
        door = std::make_unique<valkey::ValkeyDoor>(keys.emplace(store, 1), engine.sessions(),
                                                    users, valkey::DoorOptions{});
        break;
    }
    return *door;
  }

  const SqlOptions options{.version = "1.2.3"};
  Users users;
  Store& store;
  SqlEngine engine;
  std::optional<keyspace::Keyspace> keys;
  std::unique_ptr<Door> door;
};

Sandbox::Sandbox(Duration patience) : patience_(std::chrono::minutes(1)), runtime_(kMemoryBytes) {
  Must(Open());
  Fill();
  Must(store_->Close());
  store_.reset();
  first_files_ = runtime_.files().AllContents();
  patience_ = patience;
  Reset(false);
}

Sandbox::~Sandbox() = default;

void Sandbox::Fill() {
  Talk(Protocol::kValkey, kValkeyKeys);
  Talk(Protocol::kPostgres, PostgresQuery(kPostgresTables));
  Talk(Protocol::kMysql, MysqlQuery(ManticoreTables()));
}

Result<void> Sandbox::Open() {
  WINNOW_ASSIGN(store_, Store::Open(runtime_.get(), "db", {.merges = false, .graph_nodes_min = 8}));
  opened_at_ = store_->Keep().Published().at;
  return {};
}

std::string Sandbox::Talk(Protocol door, std::string_view bytes, std::size_t piece) {
  LocalPeer peer(store_->runtime().foreground, Nearness::kLoopback);
  Doors doors(*store_, "");
  return peer.Converse(doors.Open(door), bytes, piece, patience_);
}

std::string Sandbox::TalkFromAfar(Protocol door, std::string_view bytes, const std::string& users) {
  LocalPeer peer(store_->runtime().foreground, Nearness::kRemote);
  Doors doors(*store_, users);
  return peer.Converse(doors.Open(door), bytes, SIZE_MAX, patience_);
}

void Sandbox::Reset(bool checks) {
  if (store_ && opened_at_ == store_->Keep().Published().at) return;
  if (checks) {
    const std::vector<std::string> faults = Check();
    if (!faults.empty()) throw std::runtime_error(faults[0]);
  }
  store_.reset();
  if (const std::size_t left = runtime_.get().memory.used(MemoryUse::kQueries); left != 0)
    throw std::runtime_error(fmt::format("{} of the budget never came back", ByteSize(left)));
  runtime_.files().Restore(first_files_);
  Must(Open());
}

Result<void> Sandbox::Replace(const Files& files) {
  store_.reset();
  runtime_.files().Restore(files);
  Result<void> opened = Open();
  opened_at_.reset();
  return opened;
}

std::vector<std::string> Sandbox::Check() {
  store_.reset();
  const Result<check::Findings> found = check::CheckFolder(runtime_.get(), "db", 1);
  return found ? found->faults : std::vector{found.error().message};
}

}  // namespace winnow::fuzz
