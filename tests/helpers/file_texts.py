"""Small hierarchies and Weka's output, which the readers' tests read whole and damaged."""

EDGES = "animal cat\nanimal dog\nplant oak\nplant rose\n"
OBO = """format-version: 1.2
[Term]
id: X:0
[Term]
id: X:1
alt_id: X:11
is_a: X:0 ! the top

[Term]
id: X:2
is_a: X:0 {source="somewhere"}
relationship: part_of  X:1
relationship: regulates X:3

[Term]
id: X:3
is_obsolete: true
replaced_by: X:2

[Typedef]
id: part_of
"""
TABLES = [
    "animal\tcat\tdog\nplant\toak\trose\tfern\n",
    "id,parent_id\nanimal,NULL\nplant,\ncat,animal\ndog,animal\noak,plant\nrose,plant\nfern,plant\n",
    "animal;B01\ncat;B01.1\ndog;B01.2\nplant;B02\noak;B02.1\nrose;B02.2\nfern;B02.3\nfern;B02.4\n",
]


OLD = """
 inst#     actual  predicted error prediction (docId)
     1 10:Respira 11:Respira   +   0.827 (d1)
     2 4:'Crohn\\' 4:Crohn's        1 ('O\\'Brien (2)')
     1        1:?   7:HER2 +       1 (003)
     2 11:Respira          ?       ? (d4)
"""
CSV = """inst#,actual,predicted,error,distribution,,docId
1,2:'lung, upper',2:lung, upper,,0.1,*0.9,'note 1, page 2'
2,2:'lung, upper',1:HER2 +,+,*1,0,d2
"""
NO_IDS = """    inst#     actual  predicted error prediction
        1        2:b        2:b       1
        2        1:a        2:b   +   1
"""
