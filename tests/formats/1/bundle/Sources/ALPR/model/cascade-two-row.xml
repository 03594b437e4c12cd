<?xml version="1.0"?>
<opencv_storage><cascade>
<stageType>BOOST</stageType><featureType>LBP</featureType>
<height>28</height><width>32</width>
<featureParams><maxCatCount>256</maxCatCount></featureParams>
<stages>
<_><stageThreshold>-0.178208232</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 9 -584420353 -552578096 960550225 488132880 -268375105 -1163902776 -1962893637 -922433960</internalNodes><leafValues>-0.706851065 0.69465673</leafValues></_>
<_><internalNodes>0 -1 0 551268102 -1357938290 841052986 -77626933 -1442074642 -92077695 466340346 2144327351</internalNodes><leafValues>-0.966822803 0.528642833</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>0.176770926</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 13 -556139164 -615988453 -795749228 -1204621056 -829694971 -327138046 1491660976 -560277457</internalNodes><leafValues>-0.92814374 0.529010236</leafValues></_>
<_><internalNodes>0 -1 9 -647864833 -619163632 420730141 487342352 -234722342 -1432350528 1644223627 -1055472016</internalNodes><leafValues>-0.814037085 0.513014376</leafValues></_>
<_><internalNodes>0 -1 1 -804273926 -1073737720 280664 -586133479 536920241 -1408761856 55534 -75247461</internalNodes><leafValues>-0.739165187 0.591900289</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-1.04038763</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 7 -1709609544 998805593 1427493116 520720477 -1928816412 -1077690213 -910124824 -613877624</internalNodes><leafValues>-0.807301164 0.552090168</leafValues></_>
<_><internalNodes>0 -1 6 -1852090921 -1785720431 373506509 487788820 -352288513 -1425375096 131194 725221481</internalNodes><leafValues>-0.780936778 0.558249176</leafValues></_>
<_><internalNodes>0 -1 3 -308812554 -1089400631 419516823 -1660825340 -1869074309 319291584 167923899 2064636063</internalNodes><leafValues>-0.811540961 0.507542789</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>-0.47274223</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 5 -1679886644 -208256813 -919501560 2106442203 277215084 1344815129 1090648587 786426718</internalNodes><leafValues>-0.878971279 0.49279049</leafValues></_>
<_><internalNodes>0 -1 10 -1194108929 -642236331 -553462497 227804185 -1979698695 -1155497832 -1157019303 197675033</internalNodes><leafValues>-0.807402849 0.490036815</leafValues></_>
<_><internalNodes>0 -1 4 -539536392 1543245982 -1321106083 526341383 1879126136 -1149632350 1526766267 -2389829</internalNodes><leafValues>-0.703778744 0.593350887</leafValues></_>
<_><internalNodes>0 -1 2 1343803797 -103546608 286349784 -585547747 42127611 -66961280 -1962751874 -829760792</internalNodes><leafValues>-0.677158654 0.676581264</leafValues></_>
</weakClassifiers></_>
<_><stageThreshold>0.165002644</stageThreshold><weakClassifiers>
<_><internalNodes>0 -1 12 -551451994 -105922398 50365774 -648109828 -641474166 1185517712 -1693617189 927163131</internalNodes><leafValues>-0.876038194 0.47324717</leafValues></_>
<_><internalNodes>0 -1 8 304681213 1031799281 151015711 -677441507 536885432 1528529084 -2013082945 -1417508724</internalNodes><leafValues>-0.750265002 0.548055053</leafValues></_>
<_><internalNodes>0 -1 11 -707480578 -170097462 1224851803 -238713138 -1828670818 -651753279 -1820091429 1997525448</internalNodes><leafValues>-0.830682516 0.492985785</leafValues></_>
</weakClassifiers></_>
</stages>
<features>
<_><rect>2 2 4 4</rect></_>
<_><rect>2 12 8 1</rect></_>
<_><rect>2 20 8 2</rect></_>
<_><rect>4 8 8 2</rect></_>
<_><rect>6 10 4 2</rect></_>
<_><rect>6 16 2 2</rect></_>
<_><rect>8 2 4 1</rect></_>
<_><rect>8 16 8 4</rect></_>
<_><rect>10 12 4 1</rect></_>
<_><rect>12 12 4 2</rect></_>
<_><rect>14 2 2 1</rect></_>
<_><rect>14 12 2 2</rect></_>
<_><rect>14 16 2 2</rect></_>
<_><rect>18 8 4 4</rect></_>
</features>
</cascade></opencv_storage>
