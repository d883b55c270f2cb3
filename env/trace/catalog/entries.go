package catalog

const (
	github = "https://raw.githubusercontent.com/"

	spane         = github + "ChanTinPing/SPANE/f1d7df9e9f717780513bded3fefd1c1d9484200c/data/"
	huaweiCredit  = "Huawei Cloud; Sheng et al., \"VMAgent: Scheduling Simulator for Reinforcement Learning\", arXiv 2112.04785"
	huaweiLicence = "CC BY-NC 4.0: give credit, no commercial use (https://creativecommons.org/licenses/by-nc/4.0/)"

	azure = github + "huaweicloud/trace_generation_rnn/fa856db037539396ae5dbc71f5a255f74c888443/resources/"

	alibaba        = github + "alibaba/clusterdata/7a6c496e4f4b6ce6150be8f881cb051bf2abff42/"
	alibabaLicence = "for research or study (https://github.com/alibaba/clusterdata)"
)

// Entries lists the files that can be fetched.
var Entries = []Entry{
	{
		Name:    "huawei-east-1",
		About:   "a month of creations and deletions in Huawei Cloud's East China region",
		Credit:  huaweiCredit,
		Licence: huaweiLicence,
		URL:     github + "huaweicloud/VM-placement-dataset/2a04fcb21a58c1442b4668bf31dba6fd285fc9dd/Huawei-East-1/data/Huawei-East-1.csv",
		GitBlob: "bd99b76efa7e01a195e56a1f977992cc81fc9cc2",
	},
	{
		Name:    "huawei-east-1-lt",
		About:   "the same month, one row per VM, without the 7.3% of VMs that are never deleted",
		Credit:  huaweiCredit + "; as prepared for SPANE, arXiv 2504.14946",
		Licence: huaweiLicence,
		URL:     spane + "Huawei-East-1-lt.csv",
		SHA256:  "2094a0c8a793b45c0698451a91a28e6a608447e6aeb439064b645c580dda8cd3",
	},
	{
		Name:    "spane-test-starts",
		About:   "the starts of SPANE's 1,000 test episodes on huawei-east-1-lt",
		Flag:    "episodes",
		Credit:  "SPANE, arXiv 2504.14946",
		Licence: "MIT",
		URL:     spane,
		SHA256:  "5507714b2e5a46730f24b0c62fb62b9e2b379642c9fa58a8b32aca6bce62bd01",
		parts:   []part{{"test_random_time_1000.npy", "ec02b4e8a812c2e66b8b9a69816e86a1c2db9eae4ef2ede881e4068d86d6ae0f"}},
		decode:  decodeStarts,
	},
	{
		Name:    "azure-2017",
		About:   "the 410,276 VMs created in the last 5.7 days of Azure's 2017 trace, with arrivals in steps of 5 minutes and binned lifetimes",
		Credit:  "Microsoft Azure; Cortez et al., SOSP 2017; as encoded by Bergsma et al., SOSP 2021",
		Licence: "CC BY 4.0: give credit; commercial use is allowed (https://creativecommons.org/licenses/by/4.0/)",
		URL:     azure,
		SHA256:  "4607971f6e7ad857c7680bd7e022ab0cb11b9259a3d0f7ed45afe89501921762",
		parts: []part{
			{"maps/flav_map.txt", "2b7ae5498471022e4bb0d62b148cbde01d5704a5fef482096ad780e17cbb0902"},
			{"maps/v1.interval_map.txt", "404436c751ac5a345092b8b5c9cb91ca99ae013c675fd932cfb7fc633eb9579d"},
			{"traces/v1.test.txt", "2f0fcc2d12b76c54e58d222caa90547dd76033f3a97b032694e403ee81d4f815"},
			{"traces/v1.test.c2591400.txt", "0f277857eb4240e9137429fd0bec9ed5355061d157492cb8061fb3e189ead963"},
		},
		decode: decodeAzure,
	},
	{
		Name:    "alibaba-dlrm",
		About:   "23,871 instances of 156 inference services over 31 days, with limits per node",
		Credit:  "Alibaba; Yang et al., NSDI 2025",
		Licence: alibabaLicence,
		URL:     alibaba + "cluster-trace-gpu-v2025/disaggregated_DLRM_trace.csv",
		SHA256:  "fb17bc4b3f412d5280f70f04a1bdf2adfc4429d1e61237a5b106e86206414295",
	},
	openbPods("default", "8,152 pods of an Alibaba GPU cluster", "1ee7ed79c27a3b0861cda8ddba86a004c6aba904caafa329a76ae93ca63834a8"),
	openbPods("cpu250", "a variant with more pods that ask for no GPU", "134c21ff96d57533df8a37b67632972884fec9396e77cd0898ddc370cc8e607d"),
	openbPods("gpushare100", "a variant in which all GPUs are shared", "12dbc07d6a49bf8641e2275a2ff5bf7be74b5df7d148d531e135b140b95f9a3d"),
	openbPods("gpuspec33", "a variant in which pods ask for GPU models", "eca4f746db1e5b25864ad021b55ece3943e101a3ebd4574d09dcb95c46117652"),
	openbPods("multigpu50", "a variant with more pods of several GPUs, and no times", "206f2f5959db30ecb7c44e7f13197c8ec50b7a35558ad3777cc3662ef0fe5373"),
	openbNodes("all", "the 1,523 nodes of that cluster", "5a85c2af79c66a1efff8bbcbda430400aae56d8431370d738480967e1a9c6b15"),
	openbNodes("gpu", "its 1,213 nodes with GPUs", "2beca64b4d3dfa342036a34b56a495c6cef9225db836c81f541282cb1df320b5"),
}

func openbPods(variant, about, sha256 string) Entry {
	return Entry{
		Name: "openb-pods-" + variant, About: about, Credit: "Alibaba; Weng et al., USENIX ATC 2023", Licence: alibabaLicence,
		URL: alibaba + "cluster-trace-gpu-v2023/csv/openb_pod_list_" + variant + ".csv", SHA256: sha256,
	}
}

func openbNodes(variant, about, sha256 string) Entry {
	e := openbPods(variant, about, sha256)
	e.Name, e.Flag, e.URL = "openb-nodes-"+variant, "nodes", alibaba+"cluster-trace-gpu-v2023/csv/openb_node_list_"+variant+"_node.csv"
	return e
}
