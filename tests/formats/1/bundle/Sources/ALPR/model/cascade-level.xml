<?xml version="1.0"?>
<opencv_storage><cascade>
<stageType>BOOST</stageType><featureType>LBP</featureType>
<height>20</height><width>44</width>
<featureParams><maxCatCount>256</maxCatCount></featureParams>
<stages>
<_><stageThreshold>-0.302609742</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 14 581202705 1963741233 159939677 -115638003 -1467374967 -935821167 964717279 990381352</internalNodes><leafValues>-0.719514787 0.533343732</leafValues></_>
<_><internalNodes>0 -1 18 726930877 1506820191 -921943731 1562333275 -1189041477 -256901110 -1685975624 730333225</internalNodes><leafValues>-0.686498046 0.487904787</leafValues></_>
<_><internalNodes>0 -1 9 -1391947395 -2555247 419599645 -548055679 -1316314913 -273133416 -1995927825 -1424471040</internalNodes><leafValues>-0.624349236 0.591702878</leafValues></_>
<_><internalNodes>0 -1 11 277153269 -780646255 -1945905763 1027657989 -1289573155 -102727548 419981496 989858449</internalNodes><leafValues>-0.66270262 0.584017694</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.302676141</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 7 322975741 -607350371 -670267437 188503836 -223939687 -1600126787 -1728024501 533213656</internalNodes><leafValues>-0.781782329 0.410027206</leafValues></_>
<_><internalNodes>0 -1 17 231330 1500590875 -650547874 -116789239 2014173871 145918979 -759053621 -682121586</internalNodes><leafValues>-0.617784858 0.507351875</leafValues></_>
<_><internalNodes>0 -1 3 -2059679322 -754974270 34976 318832661 -1744142184 1761607840 -2096981845 -817839105</internalNodes><leafValues>-0.622461259 0.51120621</leafValues></_>
<_><internalNodes>0 -1 5 -147629576 -18 -1073844451 2067677181 -1082221336 -302580355 -1091109031 -612860539</internalNodes><leafValues>-0.539451897 0.634900987</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.455807954</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 15 1074136608 1895912267 -1943513533 -49815153 -712656449 -105857006 1372038138 1613210370</internalNodes><leafValues>-0.719239116 0.414956123</leafValues></_>
<_><internalNodes>0 -1 10 28982749 -245825391 -653625893 1260073025 -2147384131 -1993209702 184600619 -1692794708</internalNodes><leafValues>-0.630792916 0.467869192</leafValues></_>
<_><internalNodes>0 -1 16 2098645 -755408677 453072205 -1684074485 -83631141 -1734241671 -1416959237 -1159179092</internalNodes><leafValues>-0.610845983 0.495379567</leafValues></_>
<_><internalNodes>0 -1 20 -213018692 2103446424 755008920 -1190751934 -514000162 410056193 -1450719543 2079966414</internalNodes><leafValues>-0.699817598 0.467272997</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.119647622</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 1 -1869045352 -40545786 1091252521 -115916782 -1316451347 -896818142 -108691249 -73814898</internalNodes><leafValues>-0.559177279 0.515626609</leafValues></_>
<_><internalNodes>0 -1 2 -370743530 1086603478 -1962670642 -1596420004 389898783 3145777 1130433481 1676665791</internalNodes><leafValues>-0.648797035 0.469571024</leafValues></_>
<_><internalNodes>0 -1 0 557323697 -782893039 1333859803 -2055204856 579472283 -667238262 -1417512163 731388124</internalNodes><leafValues>-0.8769418 0.338130534</leafValues></_>
<_><internalNodes>0 -1 12 -613492658 870156761 -1685650812 957203536 -1054670190 3670065 -804707589 1570749407</internalNodes><leafValues>-0.715383828 0.430630356</leafValues></_>
<_><internalNodes>0 -1 6 -1786503879 -773156643 -1454010929 -1583540213 -1591625797 -90144609 -607484929 -1347411176</internalNodes><leafValues>-0.650358856 0.487480342</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.366975069</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 8 -1744170503 -783281700 352403933 500695245 948595194 -22478644 1208510969 -1693970408</internalNodes><leafValues>-0.59260422 0.554708123</leafValues></_>
<_><internalNodes>0 -1 13 143152636 -537394478 1509970429 -1722859494 -1096234275 -1173864055 -1693969441 -1918361580</internalNodes><leafValues>-0.726721644 0.392706394</leafValues></_>
<_><internalNodes>0 -1 19 -168108222 -189857802 -268533926 -1146896403 -1208490172 1374943101 939474678 -213911633</internalNodes><leafValues>-0.533362865 0.533776045</leafValues></_>
<_><internalNodes>0 -1 4 -1299168016 -716156616 -1744711217 1225871833 -746567255 -1333165943 -2147292825 1602771081</internalNodes><leafValues>-0.689477503 0.41857481</leafValues></_>
</weakClassifiers></_>
</stages>
<features>
<_><rect>6 2 2 1</rect></_>
<_><rect>6 4 8 4</rect></_>
<_><rect>10 8 1 2</rect></_>
<_><rect>10 10 4 1</rect></_>
<_><rect>12 4 4 1</rect></_>
<_><rect>12 12 8 1</rect></_>
<_><rect>14 14 1 1</rect></_>
<_><rect>16 2 1 1</rect></_>
<_><rect>16 2 8 2</rect></_>
<_><rect>18 12 4 2</rect></_>
<_><rect>18 14 2 1</rect></_>
<_><rect>20 4 2 1</rect></_>
<_><rect>20 8 2 2</rect></_>
<_><rect>20 12 4 2</rect></_>
<_><rect>20 14 2 1</rect></_>
<_><rect>24 2 1 4</rect></_>
<_><rect>24 4 1 1</rect></_>
<_><rect>26 2 2 4</rect></_>
<_><rect>28 14 1 1</rect></_>
<_><rect>30 8 1 1</rect></_>
<_><rect>32 6 2 4</rect></_>
</features>
</cascade></opencv_storage>
