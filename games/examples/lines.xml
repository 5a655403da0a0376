<game title="Lines and trails" size="960 600" background="#10131f">
  <scene name="main" gravity="0 900">
    <repeat count="3" as="n">
      <entity x="{70 + n * 170}" y="150">
        <line points="0,0 40,-80 80,0 120,-50" width="22" color="#5fd0c5" opacity="0.7"
              cap="{['round', 'butt', 'square'][n]}" join="{['round', 'miter', 'bevel'][n]}"/>
      </entity>
    </repeat>

    <entity name="hook" x="760" y="60"><shape circle="7" fill="#8892b0"/><collider/></entity>
    <entity name="weight" x="900" y="200">
      <line to="hook" color="#d9b382" width="4"/>
      <trail color="#ffb454" width="30" life="0.5" opacity="0.4"/>
      <shape circle="18" fill="#ffb454"/>
      <collider/>
      <body/>
      <joint type="rope" to="{hook}"/>
    </entity>

    <entity x="300" y="390" spin="150">
      <entity x="90" spin="-520">
        <entity name="comet" x="70">
          <trail life="1.6" width="12" color="#7fd4ff" end_color="#ff3ea500" blend="add"/>
          <shape circle="7"/>
        </entity>
      </entity>
    </entity>

    <entity name="post" x="600" y="400"><shape circle="7" fill="#8892b0"/></entity>
    <entity x="880" y="430"><line to="post" sag="80" color="#d9b382" width="4"/><shape circle="7" fill="#8892b0"/></entity>
    <entity><line from="post" to="comet" color="#ff4060" blend="add"/></entity>
  </scene>

  <test name="the trail lasts for its life">
    <wait seconds="3"/>
    <expect that="len(comet.trail.samples) == 97"/>
  </test>
</game>
