#include "source/sqlite/pool.hpp"

namespace levee::source::sqlite {
namespace {

class Transaction {
 public:
  Transaction(Connection& connection, const Cancelled& cancelled) : connection_(connection) {
    connection.statement("begin").run();
    connection.obey(&cancelled);
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() {
    connection_.obey(nullptr);
    // This fails only if an error has ended the transaction already.
    sqlite3_exec(connection_.handle(), "rollback", nullptr, nullptr, nullptr);
  }

 private:
  Connection& connection_;
};

}  // namespace

void Pool::read(const Cancelled& cancelled, const std::function<void(Snapshot&)>& work) {
  const auto put_back = [this](Session* used) { idle_.give_back(std::unique_ptr<Session>(used)); };
  const std::unique_ptr<Session, decltype(put_back)> session(idle_.take(path_).release(), put_back);
  try {
    session->read(cancelled, work);
  } catch (const Failure& failure) {
    if (failure.code() != SQLITE_CORRUPT) throw;
    // A file copied over a WAL database seems corrupt until the old WAL index has been dropped.
    session->reader.reopen_all();
    session->read(cancelled, work);
  }
}

void Pool::Session::read(const Cancelled& cancelled, const std::function<void(Snapshot&)>& work) {
  const Reader::Visit visit(reader, cancelled);
  Connection& connection = visit.connection();
  const Transaction transaction(connection, cancelled);

  // This first read takes the lock, so the schema stays as it is found here.
  const std::pair schema(reader.openings(),
                         connection.statement("pragma schema_version").single_integer());
  if (schema != planned_for) {
    plans.clear();
    connection.forget_statements();
    // SQLite reloads the schema only when a statement runs, which is too late for planning.
    connection.statement("select 1 from sqlite_schema limit 1").run();
    // The kernel already caches the file, and 2 MB for each connection would be outside `memory`.
    connection.statement("pragma cache_size = -256").run();
    planned_for = schema;
  }
  Snapshot snapshot{connection, plans};
  work(snapshot);
}

}  // namespace levee::source::sqlite
