package rig

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"

	"cloud.google.com/go/bigtable"
	"cloud.google.com/go/bigtable/admin/apiv2/adminpb"
)

const (
	project      = "chaos"
	instance     = "chaos"
	table        = "chaos"
	instanceName = "projects/" + project + "/instances/" + instance
	TableName    = instanceName + "/tables/" + table

	AnyCluster = "any" // The multi-cluster app profile.

	// Families. Left and Right keep one version, and Sum adds up its inputs.
	Left  = "left"
	Right = "right"
	Sum   = "sum"

	Column = "value"

	// FixedTime is the timestamp of cells that are meant to replace each other.
	FixedTime = bigtable.Timestamp(1000)
)

func families() map[string]*adminpb.ColumnFamily {
	oneVersion := &adminpb.GcRule{Rule: &adminpb.GcRule_MaxNumVersions{MaxNumVersions: 1}}
	bigEndian := &adminpb.Type_Int64_Encoding{Encoding: &adminpb.Type_Int64_Encoding_BigEndianBytes_{
		BigEndianBytes: &adminpb.Type_Int64_Encoding_BigEndianBytes{},
	}}
	sum := &adminpb.Type_Aggregate{
		InputType:  &adminpb.Type{Kind: &adminpb.Type_Int64Type{Int64Type: &adminpb.Type_Int64{Encoding: bigEndian}}},
		Aggregator: &adminpb.Type_Aggregate_Sum_{Sum: &adminpb.Type_Aggregate_Sum{}},
	}
	return map[string]*adminpb.ColumnFamily{
		Left:  {GcRule: oneVersion},
		Right: {GcRule: oneVersion},
		Sum:   {ValueType: &adminpb.Type{Kind: &adminpb.Type_AggregateType{AggregateType: sum}}},
	}
}

func (deployment *Deployment) profiles() map[string]*adminpb.AppProfile {
	profiles := map[string]*adminpb.AppProfile{
		AnyCluster: {RoutingPolicy: &adminpb.AppProfile_MultiClusterRoutingUseAny_{
			MultiClusterRoutingUseAny: &adminpb.AppProfile_MultiClusterRoutingUseAny{},
		}},
	}
	for _, node := range deployment.Nodes {
		routing := &adminpb.AppProfile_SingleClusterRouting{ClusterId: node.Cluster, AllowTransactionalWrites: true}
		profiles[node.Cluster] = &adminpb.AppProfile{
			RoutingPolicy: &adminpb.AppProfile_SingleClusterRouting_{SingleClusterRouting: routing},
		}
	}
	return profiles
}

func (deployment *Deployment) createSchema() error {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	client := deployment.Nodes[0].Client
	_, err := client.admin.CreateTable(ctx, &adminpb.CreateTableRequest{
		Parent: instanceName, TableId: table, Table: &adminpb.Table{ColumnFamilies: families()},
	})
	if err != nil {
		return fmt.Errorf("cannot create the table: %w", err)
	}
	instances := adminpb.NewBigtableInstanceAdminClient(client.Connection)
	for name, profile := range deployment.profiles() {
		_, err := instances.CreateAppProfile(ctx, &adminpb.CreateAppProfileRequest{
			Parent: instanceName, AppProfileId: name, AppProfile: profile, IgnoreWarnings: true,
		})
		if err != nil {
			return fmt.Errorf("cannot create app profile %s: %w", name, err)
		}
	}
	return client.AwaitReplication()
}

// Put replaces the row's cell in the family Left.
func Put(ctx context.Context, table *bigtable.Table, row string, value []byte) error {
	mutation := bigtable.NewMutation()
	mutation.Set(Left, Column, FixedTime, value)
	return table.Apply(ctx, row, mutation)
}

func Delete(ctx context.Context, table *bigtable.Table, row string) error {
	mutation := bigtable.NewMutation()
	mutation.DeleteRow()
	return table.Apply(ctx, row, mutation)
}

// Noise is a value that does not compress, and is the same for the same seed.
func Noise(seed, size int) []byte {
	var key [32]byte
	copy(key[:], fmt.Sprint(seed))
	value := make([]byte, size)
	_, _ = rand.NewChaCha8(key).Read(value)
	return value
}

// BulkRow is the key of the row that Fill gives this number.
func BulkRow(number int) string {
	return fmt.Sprintf("bulk/%07d", number)
}

// Fill writes rows from 0 to count-1, eight at a time. Each holds Noise(number, size).
func Fill(table *bigtable.Table, count, size int) error {
	lanes := []int{0, 1, 2, 3, 4, 5, 6, 7}
	return Each(lanes, func(lane int) error {
		for number := lane; number < count; number += len(lanes) {
			ctx, cancel := context.WithTimeout(context.Background(), Patience)
			err := Put(ctx, table, BulkRow(number), Noise(number, size))
			cancel()
			if err != nil {
				return fmt.Errorf("cannot write %s: %w", BulkRow(number), err)
			}
		}
		return nil
	})
}

// CheckFilled reads back what Fill wrote.
func CheckFilled(ctx context.Context, table *bigtable.Table, count, size int) error {
	next := 0
	err := table.ReadRows(ctx, bigtable.PrefixRange("bulk/"), func(row bigtable.Row) bool {
		if row.Key() != BulkRow(next) || !bytes.Equal(row[Left][0].Value, Noise(next, size)) {
			return false
		}
		next++
		return true
	})
	if err == nil && next != count {
		err = fmt.Errorf("%s is missing or wrong, of %d rows", BulkRow(next), count)
	}
	return err
}
