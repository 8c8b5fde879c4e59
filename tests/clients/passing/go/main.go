// Drives go-redis through Levee. scripts/test-clients starts the servers and runs this.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"reflect"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

var ctx = context.Background()

func same[T any](actual, expected T) {
	if !reflect.DeepEqual(actual, expected) {
		log.Panicf("got %#v, expected %#v", actual, expected)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}

func transfer(client redis.UniversalClient, meanwhile func()) error {
	return client.Watch(ctx, func(tx *redis.Tx) error {
		balance := must(tx.Get(ctx, "balance").Int())
		meanwhile()
		_, err := tx.TxPipelined(ctx, func(queue redis.Pipeliner) error {
			queue.Set(ctx, "balance", balance+1, 0)
			queue.Incr(ctx, "balance")
			return nil
		})
		return err
	}, "balance")
}

func exercise(client redis.UniversalClient) {
	get := func(key string) string { return must(client.Get(ctx, key).Result()) }
	set := func(key, value string) { must(client.Set(ctx, key, value, 10*time.Minute).Result()) }
	absent := func(key string) { same[error](client.Get(ctx, key).Err(), redis.Nil) }

	set("text", "a\r\n\xff")
	same(get("text"), "a\r\n\xff")
	absent("absent")
	same(must(client.HSet(ctx, "hash", "a", 1, "b", 2).Result()), 2)
	same(client.HGetAll(ctx, "hash").Val(), map[string]string{"a": "1", "b": "2"})
	same(must(client.RPush(ctx, "list", "a", "b").Result()), 2)
	same(client.LRange(ctx, "list", 0, -1).Val(), []string{"a", "b"})
	same(redis.HasErrorPrefix(client.Incr(ctx, "list").Err(), "WRONGTYPE"), true)

	var keys, found []string
	pipeline := client.Pipeline()
	for i := range 100 {
		keys = append(keys, fmt.Sprintf("n:%02d", i))
		pipeline.IncrBy(ctx, keys[i], int64(i))
	}
	replies := must(pipeline.Exec(ctx))
	values := must(client.MGet(ctx, keys...).Result())
	for i := range keys {
		same(replies[i].(*redis.IntCmd).Val(), int64(i))
		same(values[i].(string), fmt.Sprint(i))
	}
	for scan := client.Scan(ctx, 0, "n:*", 0).Iterator(); scan.Next(ctx); {
		found = append(found, scan.Val())
	}
	slices.Sort(found)
	same(slices.Compact(found), keys)
	same(must(client.Del(ctx, keys...).Result()), 100)

	set("balance", "1")
	same(transfer(client, func() {}), nil)
	same(get("balance"), "3")
	same[error](transfer(client, func() { set("balance", "9") }), redis.TxFailedErr)
	same(get("balance"), "9")

	script, sum := redis.NewScript("return redis.call('INCRBY', KEYS[1], ARGV[1])"), []string{"sum"}
	must(client.ScriptFlush(ctx).Result())
	same(redis.HasErrorPrefix(script.EvalSha(ctx, client, sum, 2).Err(), "NOSCRIPT"), true)
	same(must(script.Run(ctx, client, sum, 2).Int()), 2)
	same(must(script.EvalSha(ctx, client, sum, 3).Int()), 5)

	time.AfterFunc(400*time.Millisecond, func() { client.RPush(ctx, "jobs", "job") })
	same(must(client.BLPop(ctx, 4*time.Second, "jobs").Result()), []string{"jobs", "job"})

	subscriber := client.Subscribe(ctx, "news")
	same(must(subscriber.Receive(ctx)).(*redis.Subscription).Count, 1)
	must(client.Publish(ctx, "news", "hello").Result())
	same(must(subscriber.ReceiveMessage(ctx)).Payload, "hello")
	// go-redis checks an idle subscription in this way.
	same(subscriber.Ping(ctx), nil)
	same(must(subscriber.Receive(ctx)), any(&redis.Pong{Payload: "PONG"}))
	same(subscriber.Close(), nil)

	absent("product::1")
	set("product::1", "kettle")
	for range 200 {
		same(get("product::1"), "kettle")
	}
	// Redis alone would keep this SET, which a DEL has overtaken.
	absent("product::2")
	must(client.Del(ctx, "product::2").Result())
	set("product::2", "stale")
	absent("product::2")
}

func main() {
	address, password := "127.0.0.1:"+os.Getenv("LEVEE_PORT"), os.Getenv("REDIS_PASSWORD")
	exercise(redis.NewClient(&redis.Options{Addr: address, Password: password}))
	second := redis.NewClient(&redis.Options{Addr: address, Password: password, DB: 1})
	same[error](second.Get(ctx, "text").Err(), redis.Nil)
	must(second.Set(ctx, "selected", "yes", 0).Result())
	refused := redis.NewClient(&redis.Options{Addr: address, Password: "wrong"})
	same(redis.HasErrorPrefix(refused.Ping(ctx).Err(), "WRONGPASS"), true)

	address = "127.0.0.1:" + os.Getenv("LEVEE_CLUSTER_PORT")
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{address}, Password: password})
	exercise(cluster)
	same(cluster.ForEachShard(ctx, func(_ context.Context, shard *redis.Client) error {
		same(shard.Options().Addr, address)
		return nil
	}), nil)
}
