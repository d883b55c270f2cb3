-- A made-up cloud: two hosts, one of them disabled, and a third that has been removed.
INSERT INTO nova.services (host, topic, report_count, disabled, deleted) VALUES
  ('a', 'compute', 0, 0, 0), ('a', 'conductor', 0, 0, 0), ('b', 'compute', 0, 1, 0), ('c', 'compute', 0, 0, 4);
INSERT INTO nova.compute_nodes (host, hypervisor_hostname, uuid, deleted, vcpus, memory_mb, local_gb, vcpus_used, memory_mb_used, local_gb_used, hypervisor_type, hypervisor_version, cpu_info) VALUES
  ('a', 'a.example', 'node-a', 0, 0, 0, 0, 0, 0, 0, 'QEMU', 1, ''),
  ('b', 'b.example', 'node-b', 0, 0, 0, 0, 0, 0, 0, 'QEMU', 1, ''),
  ('c', 'c.example', 'node-c', 3, 0, 0, 0, 0, 0, 0, 'QEMU', 1, '');
INSERT INTO placement.resource_providers (id, uuid) VALUES (1, 'node-a'), (2, 'node-b');
INSERT INTO placement.inventories (resource_provider_id, resource_class_id, total, reserved, allocation_ratio, min_unit, max_unit, step_size) VALUES
  (1, 0, 32, 2, 4.0, 1, 1, 1), (1, 1, 131072, 4096, 1.5, 1, 1, 1), (1, 2, 1000, 50, 1.0, 1, 1, 1),
  (2, 0, 16, 0, 4.0, 1, 1, 1), (2, 1, 65536, 512, 1.0, 1, 1, 1), (2, 2, 500, 0, 1.0, 1, 1, 1);

-- In an anti-affinity group; booted from a volume; deleted; shelved; never launched; archived.
INSERT INTO nova.instances (uuid, node, project_id, vcpus, memory_mb, image_ref, root_gb, ephemeral_gb, created_at, launched_at, deleted_at) VALUES
  ('web', 'a.example', 'shop', 2, 4096, 'image', 20, 10, '2025-03-02 00:00:00', '2025-03-02 00:00:30', NULL),
  ('db', 'b.example', 'shop', 8, 32768, '', 80, 0, '2025-03-03 00:00:00', '2025-03-03 00:00:30', NULL),
  ('job', 'a.example', 'lab', 4, 512, 'image', 20, 0, '2025-03-04 00:00:00', '2025-03-04 00:00:30', '2025-03-04 06:00:00'),
  ('shelved', NULL, 'lab', 1, 1024, 'image', 20, 0, '2025-03-04 01:00:00', '2025-03-04 01:00:30', NULL),
  ('failed', NULL, 'lab', 1, 1024, 'image', 20, 0, '2025-03-04 02:00:00', NULL, NULL);
INSERT INTO nova.shadow_instances (uuid, node, project_id, vcpus, memory_mb, image_ref, root_gb, ephemeral_gb, created_at, launched_at, deleted_at) VALUES
  ('old', 'c.example', 'lab', 1, 2048, 'image', 20, 0, '2025-03-01 00:00:00', '2025-03-01 00:00:30', '2025-03-01 01:00:00');
INSERT INTO nova_api.instance_groups (id, uuid) VALUES (1, 'frontends');
INSERT INTO nova_api.instance_group_member (instance_uuid, group_id) VALUES ('web', 1);
INSERT INTO nova_api.instance_group_policy (group_id, policy, rules) VALUES (1, 'anti-affinity', '{"max_server_per_host": "2"}');
