#include "support/simulation.h"

#include <deque>
#include <stdexcept>

#include "store/store.h"
#include "support/check.h"
#include "support/key_traffic.h"
#include "support/queries.h"
#include "support/random_writes.h"
#include "support/simulated_runtime.h"

namespace winnow {
namespace {

using Outage = MemoryFileSystem::Outage;
using std::chrono::milliseconds;

constexpr std::size_t kSteps = 900;

// A transaction whose commit has been asked for. The locks make that a serial order.
struct Submitted {
  enum class Fate : std::uint8_t { kUnknown, kKept, kLost };

  std::int64_t mark;
  std::vector<Effect> effects;
  Fate fate = Fate::kUnknown;
  bool in_flight = true;
  bool acknowledged = false;
};

struct Client {
  std::shared_ptr<Transaction> transaction;
  bool waiting = false;
  std::int64_t mark = 0;
  std::vector<Effect> effects;
  std::optional<std::pair<std::size_t, std::size_t>> savepoint;  // Its mark, and how many effects.
};

class Simulation {
 public:
  Simulation(std::uint64_t seed, SimulationCounts& counts)
      : random_(seed), world_(seed), counts_(counts) {
    options_.durability = random_.Below(4) == 0 ? Durability::kSecond : Durability::kSync;
    options_.tail_bytes_max = 600 + random_.Below(random_.Below(2) == 0 ? 3000 : 20'000);
    options_.log_file_bytes = 500 + random_.Below(30'000);
    options_.disk_reserve_bytes = random_.Below(2) * 40'000;
    options_.segment_rows_max = 30 + random_.Below(200);
    options_.graph_nodes_min = 12;
    options_.access = seed % 2 == 0 ? Access::kMapped : Access::kCached;
    options_.lock_wait_max = milliseconds(200 + random_.Below(3000));
    if (seed % 3 == 0) keys_.emplace();
    if (seed % 4 >= 2) options_.spill_bytes = 4000 + random_.Below(4000);
  }
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;
  ~Simulation() { Kill(); }  // NOLINT(bugprone-exception-escape): a hang may end the test.

  void Run() {
    Open();
    const auto transaction = store_->Begin();
    Must(transaction->CreateTable("marks", NewSchema({NewColumn("id", Type::kInt)})));
    Must(world_.Await([&](Done done) { transaction->Commit(std::move(done)); }));
    Must(store_->Close());
    Restart(false);
    for (std::size_t step = 0; step < kSteps; ++step) Step();

    // With the faults over, everything must get done.
    EndFaults();
    Restart(false);
    if (keys_) EndKeys();
    for (const Table& table : store_->Tables()) {
      Must(world_.Await([&](Done done) { store_->Optimize(table->name, 1, std::move(done)); }));
    }
    Must(store_->Close());
    Require(store_->Status().log_bytes <= 100, "the log was not freed");
    Kill();
    files().LosePower(&random_);
    Open();
    Must(Compare());
    for (const auto& [path, bytes] : files().AllContents()) {
      counts_.digest = Hash(bytes, counts_.digest);
    }
    Kill();
    Require(world_.memory().used() == 0, "memory was not returned to the budget");
  }

 private:
  enum class Fault : std::uint8_t { kNone, kKill, kPowerCut, kFailedCall, kFailedSync, kFullDisk };

  MemoryFileSystem& files() { return world_.files(); }
  [[nodiscard]] bool IsOutage() const {
    return fault_ == Fault::kKill || fault_ == Fault::kPowerCut;
  }
  [[nodiscard]] bool IsTroubled() const {
    return fault_ != Fault::kNone || !store_->Status().write_failure.empty();
  }

  // Every index must get filled, and every body's file go once the keys have.
  void EndKeys() {
    world_.RunUntil([&] { return !keys_->is_filling(); });
    Must(keys_->Compare());
    keys_->Empty();
    world_.RunUntil([&] { return !keys_->is_busy(); });
    Must(store_->Keep().Sync());
    for (const Table& table : store_->Tables()) {
      Must(world_.Await([&](Done done) { store_->Flush(table->name, std::move(done)); }));
    }
    Must(store_->Keep().Checkpoint());
    world_.RunUntil([&] { return store_->Status().body_bytes == 0; });
    counts_.key_commits += keys_->commits();
  }

  void Step() {
    const std::uint64_t draw = random_.Below(1000);
    if (keys_ && draw < 200) return keys_->Act(random_);
    if (draw < 430) return Act(clients_[random_.Below(clients_.size())]);
    if (draw < 900) return void(world_.RunOne());
    if (draw < 940)
      return world_.Advance(milliseconds(random_.Below(random_.Below(6) == 0 ? 3000 : 50)));
    if (draw < 950) return void(world_.background().held = random_.Below(3) == 0);
    if (draw < 958) return Order();
    if (draw < 975) return Tolerate(Compare());
    if (IsTroubled()) return Resolve();
    Arm();
  }

  // Reads go on through a full disk and a failed sync.
  void Tolerate(const Result<void>& result) const {
    if (!result)
      Require(IsOutage() || fault_ == Fault::kFailedCall,
              "a query failed: " + result.error().message);
  }

  void Act(Client& client) {
    if (client.waiting) return;
    if (client.transaction == nullptr) return Begin(client);
    if (client.transaction->should_spill()) return Spill(client);
    const std::uint64_t draw = random_.Below(40);
    if (draw < 17) return Write(client);
    if (draw < 34) return Commit(client);
    if (draw < 35) return void(client = {});
    if (draw < 37) return CompareOwnWrites(client);
    if (!client.savepoint) {
      client.savepoint = {client.transaction->Mark(), client.effects.size()};
      return;
    }
    client.transaction->RollBackTo(client.savepoint->first);
    client.effects.resize(client.savepoint->second);
  }

  void Begin(Client& client) {
    client = {};
    client.transaction = store_->Begin();
    client.mark = ++last_mark_;
    const Result<Table> marks = client.transaction->OpenForWriting("marks");
    const Value mark = Value::Int(client.mark);
    if (!marks || !client.transaction->Insert(*marks, {mark}, IfKeyExists::kFail)) {
      client = {};
      return;
    }
    client.effects.emplace_back([mark](Model& model) { model.at("marks").rows[mark] = {mark}; });
    Write(client);
  }

  void Write(Client& client) {
    client.waiting = true;
    const std::size_t before = client.effects.size();
    client.transaction->Run(
        [&client, before, seed = random_.Next()] {
          client.effects.resize(before);
          return WriteAtRandom(*client.transaction, seed, client.effects);
        },
        [&client, before](const Result<void>& result) {
          client.waiting = false;
          if (!result) client.effects.resize(before);
        });
  }

  // The transaction goes on whether that succeeds or not.
  void Spill(Client& client) {
    client.waiting = true;
    client.transaction->Spill([&client, this](const Result<void>& result) {
      client.waiting = false;
      counts_.spills += result ? 1 : 0;
    });
  }

  void Commit(Client& client) {
    client.waiting = true;
    Submitted& submitted = history_.emplace_back(Submitted{client.mark, std::move(client.effects)});
    const std::shared_ptr<Transaction> transaction = client.transaction;
    transaction->Commit([&client, &submitted, this](const Result<void>& result) {
      client = {};
      submitted.in_flight = false;
      submitted.acknowledged = result.has_value();
      counts_.commits += result ? 1 : 0;
      if (result) submitted.fate = Submitted::Fate::kKept;
      if (result || result.error().message.find("may or may not") != std::string::npos) return;
      Require(submitted.fate != Submitted::Fate::kKept, "a refused commit had been seen");
      submitted.fate = Submitted::Fate::kLost;
      refused_ = true;
    });
  }

  void Order() {
    const std::string_view table = kRandomTables[random_.Below(kRandomTables.size())];
    const auto ignore = [](const Result<void>&) {};
    random_.Below(2) == 0 ? store_->Flush(table, ignore)
                          : store_->Optimize(table, 1 + random_.Below(2), ignore);
  }

  // The model of a snapshot with these marks. What has once been seen must be kept.
  Result<Model> ModelOf(const TableView& marks) {
    Model model = {{"marks", {{"id"}, {}}}};
    for (Submitted& submitted : history_) {
      WINNOW_ASSIGN(const auto found, marks.FindKey(Value::Int(submitted.mark)));
      Require(found || submitted.fate != Submitted::Fate::kKept, "an acknowledged write was lost");
      Require(!found || submitted.fate != Submitted::Fate::kLost, "a refused write was kept");
      if (!found) continue;
      submitted.fate = Submitted::Fate::kKept;
      for (const Effect& effect : submitted.effects) effect(model);
    }
    return model;
  }

  Result<void> Compare(Transaction& reader, const Model& model) {
    ++counts_.comparisons;
    const auto is_users = [](const Table& table) { return table->schema.keeper == Keeper::kUsers; };
    Require(std::ranges::count_if(reader.Tables(), is_users) == std::ssize(model),
            "the tables differ");
    for (const auto& [name, table] : model) {
      WINNOW_TRY(CompareWithModel(Must(reader.Read(name)), table, random_));
    }
    return {};
  }

  // Also looks again at an earlier snapshot, which nothing since may have changed.
  Result<void> Compare() {
    if (keys_) WINNOW_TRY(keys_->Compare());
    if (old_reader_ != nullptr) WINNOW_TRY(Compare(*old_reader_, old_model_));
    const auto reader = store_->Begin(Isolation::kRepeatableRead);
    WINNOW_ASSIGN(Model model, ModelOf(Must(reader->Read("marks"))));
    WINNOW_TRY(Compare(*reader, model));
    if (random_.Below(2) == 0) {
      old_reader_ = reader;
      old_model_ = std::move(model);
    }
    return {};
  }

  // Writers build on batches that are not yet published, and the model cannot tell which.
  void CompareOwnWrites(Client& client) {
    const auto in_flight = [](const Submitted& submitted) { return submitted.in_flight; };
    if (IsTroubled() || std::any_of(history_.begin(), history_.end(), in_flight)) {
      return;
    }
    Model model = Must(ModelOf(Must(store_->Read("marks"))));
    for (const Effect& effect : client.effects) effect(model);
    Must(Compare(*client.transaction, model));
  }

  void Arm() {
    refused_ = false;
    constexpr std::array kFaults = {Fault::kKill,       Fault::kPowerCut,   Fault::kPowerCut,
                                    Fault::kPowerCut,   Fault::kFailedCall, Fault::kFailedCall,
                                    Fault::kFailedCall, Fault::kFailedSync, Fault::kFullDisk,
                                    Fault::kFullDisk};
    fault_ = kFaults[random_.Below(kFaults.size())];
    const std::size_t calls = random_.Below(random_.Below(2) == 0 ? 10 : 80);
    if (IsOutage()) files().FailAfter(calls, Outage::kForGood);
    if (fault_ == Fault::kFailedCall) files().FailAfter(calls, Outage::kOnce);
    if (fault_ == Fault::kFailedSync) files().FailNextSync();
    if (fault_ == Fault::kFullDisk)
      files().LimitBytes(files().bytes() + random_.Below(random_.Below(2) == 0 ? 600 : 50'000));
  }

  void EndFaults() {
    const bool struck = files().Heal();
    files().LimitBytes(std::numeric_limits<std::size_t>::max());
    if ((fault_ == Fault::kFailedCall || fault_ == Fault::kFailedSync) && struck)
      ++counts_.failed_calls;
    if (fault_ == Fault::kFullDisk && (struck || refused_)) ++counts_.full_disks;
    fault_ = Fault::kNone;
  }

  void Resolve() {
    if (IsOutage()) {
      ++(fault_ == Fault::kKill ? counts_.kills : counts_.power_cuts);
      return Restart(fault_ == Fault::kPowerCut);
    }
    // A store must also open on a disk that is still full, and serve reads there.
    if (fault_ == Fault::kFullDisk && random_.Below(3) == 0) Restart(false);
    EndFaults();
    if (!store_->Status().write_failure.empty()) Restart(false);
  }

  // Nothing that the store does as it ends may reach the disk.
  void Kill() {
    if (store_ == nullptr) return;
    files().FailAfter(0, Outage::kForGood);
    for (Client& client : clients_) {
      if (client.waiting) std::shared_ptr(client.transaction)->Interrupt();
    }
    const auto busy = [](const Client& client) { return client.waiting; };
    world_.RunUntil([&] { return std::none_of(clients_.begin(), clients_.end(), busy); });
    clients_ = {};
    if (keys_) keys_->Kill();
    old_reader_ = nullptr;
    const StoreStatus status = store_->Status();
    counts_.flushes += status.flushes;
    counts_.merges += status.merges;
    store_ = nullptr;
    for (auto* lane :
         {&world_.log(), &world_.foreground(), &world_.steady(), &world_.background()}) {
      lane->tasks.clear();
      lane->held = false;
    }
    files().Heal();
  }

  void LosePower() {
    lost_power_ = true;
    files().LosePower(random_.Below(4) == 0 ? nullptr : &random_);
    for (std::size_t i = durable_; i < history_.size(); ++i) {
      Submitted& submitted = history_[i];
      // A start on a full disk shows the doubtful end of the log, but cannot write it again.
      const bool at_risk =
          options_.durability == Durability::kSecond || (i < doubtful_ && !submitted.acknowledged);
      if (at_risk && submitted.fate == Submitted::Fate::kKept) {
        submitted.fate = Submitted::Fate::kUnknown;
      }
    }
  }

  void Open() {
    store_ = Must(Store::Open(world_.get(), "db", options_));
    if (keys_) keys_->Open(*store_, lost_power_ && options_.durability == Durability::kSecond);
    lost_power_ = false;
  }

  void Restart(bool power_cut) {
    const bool disk_full = fault_ == Fault::kFullDisk;
    Kill();
    if (!disk_full) fault_ = Fault::kNone;
    if (power_cut) LosePower();
    // Recovery itself may be cut short.
    while (!disk_full && random_.Below(4) == 0) {
      files().FailAfter(random_.Below(40), Outage::kForGood);
      std::ignore = Store::Open(world_.get(), "db", options_);
      if (!files().Heal()) break;
      ++counts_.power_cuts;
      LosePower();
    }
    Open();
    Must(Compare());
    for (Submitted& submitted : history_) {
      if (submitted.fate == Submitted::Fate::kUnknown) submitted.fate = Submitted::Fate::kLost;
    }
    (disk_full ? doubtful_ : durable_) = history_.size();
  }

  Random random_;
  SimulatedRuntime world_;
  SimulationCounts& counts_;
  StoreOptions options_;
  std::optional<KeyTraffic> keys_;  // In every third run.
  std::unique_ptr<Store> store_;
  bool lost_power_ = false;  // Since the store was last open.
  std::array<Client, 3> clients_;
  std::deque<Submitted> history_;
  std::size_t durable_ = 0;  // How many of those are settled whatever the durability.
  std::size_t doubtful_ = 0;
  std::int64_t last_mark_ = 0;
  std::shared_ptr<Transaction> old_reader_;
  Model old_model_;
  Fault fault_ = Fault::kNone;
  bool refused_ = false;  // A commit, since the fault began.
};

}  // namespace

void Simulate(std::uint64_t seed, SimulationCounts& counts) {
  try {
    Simulation(seed, counts).Run();
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("seed {}: {}", seed, error.what()));
  }
}

}  // namespace winnow
